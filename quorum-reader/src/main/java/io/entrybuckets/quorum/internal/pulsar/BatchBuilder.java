package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.internal.slots.Copy;
import io.entrybuckets.quorum.internal.slots.CopyBatch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/** Turns a cluster's messages, which may be anything, into a batch of copies for each segment. For one thread. */
final class BatchBuilder {
    /** The objects around a message's content. */
    private static final int COPY_BYTES = 256;

    private static final int MAX_MESSAGES = 512;
    private static final String NO_STAMP = "no valid " + SlotStamp.PROPERTY + " property, or no value";
    private static final String NEWER = "a stamp of a newer version: upgrade the reader. "
            + "The cluster is not acknowledged past it, so that nothing is lost";

    private static final class Part {
        final List<Copy> copies = new ArrayList<>();
        MessageId lastId;
        boolean hasNewerVersion;

        Part(MessageId firstId) {
            lastId = firstId;
        }
    }

    private final Map<Long, Part> parts = new LinkedHashMap<>();
    private final SlotStamp.Parser stamps = new SlotStamp.Parser();
    private final Digester digester = new Digester();
    private final Schema<?> schema;
    private final long maxBytes;
    private int messages;
    private long bytes;
    private int rejected;

    BatchBuilder(Schema<?> schema, long maxBytes) {
        this.schema = schema;
        this.maxBytes = maxBytes;
    }

    void add(long segment, Message<byte[]> message, long nowMillis) {
        Part part = parts.computeIfAbsent(segment, any -> new Part(message.id()));
        part.lastId = message.id();
        messages++;
        Copy copy = copyOf(message, nowMillis);
        if (copy == null) {
            rejected++;
            part.hasNewerVersion |=
                    SlotStamp.isOfNewerVersion(message.properties().getOrDefault(SlotStamp.PROPERTY, ""));
        } else {
            part.copies.add(copy);
            bytes += copy.bytes();
        }
    }

    boolean isFull() {
        return bytes >= maxBytes || messages >= MAX_MESSAGES;
    }

    /** What was left out of the present batches. */
    Optional<QuorumEvent<?>> rejection(String cluster) {
        if (rejected == 0) {
            return Optional.empty();
        }
        boolean newer = parts.values().stream().anyMatch(part -> part.hasNewerVersion);
        return Optional.of(new QuorumEvent.Rejected<>(cluster, rejected, newer ? NEWER : NO_STAMP));
    }

    /** Ends the batches, and begins the next. */
    List<CopyBatch> finish(Segments segments) {
        List<CopyBatch> batches = new ArrayList<>(parts.size());
        parts.forEach((segment, part) -> batches.add(
                new CopyBatch(segment, part.copies, segments.acknowledging(part.lastId), part.hasNewerVersion)));
        parts.clear();
        messages = 0;
        bytes = 0;
        rejected = 0;
        return batches;
    }

    private @Nullable Copy copyOf(Message<byte[]> message, long nowMillis) {
        Map<String, String> properties = message.properties();
        SlotStamp stamp = stamps.parse(properties.getOrDefault(SlotStamp.PROPERTY, ""));
        byte[] data = message.data();
        if (stamp == null || data == null) {
            return null;
        }
        String key = properties.get(SlotStamp.KEY_PROPERTY);
        Optional<Instant> eventTime = message.eventTime();
        Content content = new Content(
                key,
                data,
                properties.size() == (key == null ? 1 : 2) ? Map.of() : withoutOurs(properties),
                eventTime.isPresent() ? eventTime.get().toEpochMilli() : 0);
        return new Copy(
                new Received<>(schema, stamp.slot(), stamp.offset(), content),
                digester.of(content),
                COPY_BYTES + content.bytes(),
                Math.max(0, Math.min(nowMillis, message.publishTime().toEpochMilli())));
    }

    private static Map<String, String> withoutOurs(Map<String, String> properties) {
        Map<String, String> theirs = new HashMap<>(properties);
        theirs.remove(SlotStamp.PROPERTY);
        theirs.remove(SlotStamp.KEY_PROPERTY);
        return Collections.unmodifiableMap(theirs);
    }
}
