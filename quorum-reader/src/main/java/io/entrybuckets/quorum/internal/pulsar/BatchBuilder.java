package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.internal.slots.Batch;
import io.entrybuckets.quorum.internal.slots.Copy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/** Turns a cluster's messages, which may be anything, into batches of copies. For one thread. */
final class BatchBuilder {
    /** The objects that hold one copy while it waits. */
    private static final int COPY_BYTES = 448;

    private static final int MAX_MESSAGES = 512;
    private static final String NO_STAMP = "no valid " + Stamp.PROPERTY + " property, or no value";
    private static final String NEWER = "a stamp of a newer version: upgrade the reader. "
            + "The cluster is not acknowledged past it, so that nothing is lost";

    private final Stamp.Parser stamps = new Stamp.Parser();
    private final Digester digester = new Digester();
    private final Schema<?> schema;
    private final long maxBytes;
    private List<Copy> copies = new ArrayList<>();
    private long bytes;
    private int rejected;
    private boolean sawNewerVersion;

    BatchBuilder(Schema<?> schema, long maxBytes) {
        this.schema = schema;
        this.maxBytes = maxBytes;
    }

    void add(Message<byte[]> message, long nowMillis) {
        Copy copy = copyOf(message, nowMillis);
        if (copy == null) {
            rejected++;
        } else {
            copies.add(copy);
            bytes += copy.bytes();
        }
    }

    boolean isFull() {
        return bytes >= maxBytes || copies.size() + rejected >= MAX_MESSAGES;
    }

    /** What was left out of the present batch. */
    Optional<QuorumEvent<?>> rejection(String cluster) {
        return rejected == 0
                ? Optional.empty()
                : Optional.of(new QuorumEvent.Rejected<>(cluster, rejected, sawNewerVersion ? NEWER : NO_STAMP));
    }

    /** Ends the batch, and begins the next. */
    Batch finish(MessageId lastId) {
        Batch batch = new Batch(copies, lastId, sawNewerVersion);
        copies = new ArrayList<>();
        bytes = 0;
        rejected = 0;
        sawNewerVersion = false;
        return batch;
    }

    private @Nullable Copy copyOf(Message<byte[]> message, long nowMillis) {
        Map<String, String> properties = message.properties();
        String text = properties.getOrDefault(Stamp.PROPERTY, "");
        Stamp stamp = stamps.parse(text);
        byte[] data = message.data();
        if (stamp == null || data == null) {
            sawNewerVersion |= Stamp.isOfNewerVersion(text);
            return null;
        }
        String key = properties.get(Stamp.KEY_PROPERTY);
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
        theirs.remove(Stamp.PROPERTY);
        theirs.remove(Stamp.KEY_PROPERTY);
        return Collections.unmodifiableMap(theirs);
    }
}
