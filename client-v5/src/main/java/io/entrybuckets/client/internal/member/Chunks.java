package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Puts chunked messages together, for one segment.
 *
 * <p>A message takes the place of its last chunk. Until that has come, its lanes must be able to go back to the first,
 * so the marks of the entries in between resume there: see {@link #cap}.
 */
final class Chunks<M> {
    /** Each is a producer in the middle of a message. */
    static final int MAX_UNFINISHED = 1_000;

    static final int MAX_UNFINISHED_MEGABYTES = 1_024;

    /** How long a producer may take over the next chunk. Pulsar's own consumer allows the same. */
    static final int ABANDON_AFTER_MILLIS = 60_000;

    private static final class Unfinished {
        final Offset first;
        final int hash;
        final List<ByteBuffer> pieces = new ArrayList<>();
        long bytes;
        long heardAtMillis;

        /** The end of the log when the producer's time was up. The next chunk is before that, or is given up. */
        @Nullable
        Offset due;

        Unfinished(Offset first, int hash) {
            this.first = first;
            this.hash = hash;
        }
    }

    private final Map<String, Unfinished> unfinished = new LinkedHashMap<>();

    boolean isOverfull() {
        long bytes =
                unfinished.values().stream().mapToLong(message -> message.bytes).sum();
        return unfinished.size() > MAX_UNFINISHED || bytes >> 20 >= MAX_UNFINISHED_MEGABYTES;
    }

    /** Returns what stands for this chunk in the inbox: the whole message for the last one, and nothing otherwise. */
    Batch<M> add(Chunk<M> chunk, long nowMillis) {
        if (chunk.index() == 0) {
            unfinished.put(
                    chunk.messageId(),
                    new Unfinished(chunk.entry().start(), chunk.entry().stamp().start()));
        }
        Unfinished message = unfinished.get(chunk.messageId());
        // Otherwise the producer has sent it twice, or its message began before the watermark and so is acknowledged.
        if (message != null && chunk.index() == message.pieces.size()) {
            message.pieces.add(chunk.bytes());
            message.bytes += chunk.bytes().remaining();
            message.heardAtMillis = nowMillis;
            message.due = null;
            if (message.pieces.size() == chunk.count()) {
                unfinished.remove(chunk.messageId());
                return chunk.join().apply(message.first, message.pieces);
            }
        }
        return chunk.entry();
    }

    boolean isUnfinished(String messageId) {
        return unfinished.containsKey(messageId);
    }

    /** Returns the first chunk of the oldest unfinished message of some ranges, or null. */
    @Nullable
    Offset cap(Ranges ranges) {
        Offset cap = null;
        for (Unfinished message : unfinished.isEmpty() ? List.<Unfinished>of() : unfinished.values()) {
            if (ranges.contains(message.hash)) {

                cap = cap == null ? message.first : cap.min(message.first);
            }
        }
        return cap;
    }

    /** Forgets the messages of ranges that have stopped. Their next run starts at or before the first chunk. */
    void restrictTo(Ranges flowing) {
        unfinished.values().removeIf(message -> !flowing.contains(message.hash));
    }

    /** Gives up the messages whose producer has, and returns whether there were any. A slow application causes none. */
    boolean abandon(SegmentNotice notice, long nowMillis) {
        return unfinished.values().removeIf(message -> {
            if (message.due == null && (notice.sealed() || nowMillis - message.heardAtMillis >= ABANDON_AFTER_MILLIS)) {
                message.due = notice.logEnd();
            }
            Offset due = message.due;
            return due != null
                    && notice.runs().stream()
                            .anyMatch(run -> run.ranges().contains(message.hash)
                                    && !run.position().isBefore(due));
        });
    }
}
