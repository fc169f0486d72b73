package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.QuorumProducer;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/** A message that the application is putting together. */
final class Draft<T> implements QuorumProducer.MessageBuilder<T> {
    private final Schema<T> schema;
    private final Function<Content, CompletableFuture<QuorumProducer.Receipt>> sender;
    private final Map<String, String> properties = new HashMap<>();
    private @Nullable T value;
    private @Nullable String key;
    private long eventMillis;

    Draft(Schema<T> schema, Function<Content, CompletableFuture<QuorumProducer.Receipt>> sender) {
        this.schema = schema;
        this.sender = sender;
    }

    @Override
    public Draft<T> value(T value) {
        this.value = requireNonNull(value, "value");
        return this;
    }

    @Override
    public Draft<T> key(String key) {
        this.key = requireNonNull(key, "key");
        return this;
    }

    @Override
    public Draft<T> property(String name, String value) {
        if (name.startsWith(SlotStamp.RESERVED)) {
            throw new IllegalArgumentException("Rename the property '" + name + "': names that start with "
                    + SlotStamp.RESERVED + " are reserved");
        }
        properties.put(name, requireNonNull(value, "value"));
        return this;
    }

    @Override
    public Draft<T> eventTime(Instant time) {
        if (time.toEpochMilli() < 1) {
            throw new IllegalArgumentException("Pulsar keeps only an event time after 1970, not " + time);
        }
        eventMillis = time.toEpochMilli();
        return this;
    }

    @Override
    public CompletableFuture<QuorumProducer.Receipt> send() {
        if (value == null) {
            throw new IllegalStateException("The message has no value");
        }
        // A slow cluster gets the bytes after the send has completed, when the application may have reused its array.
        byte[] data = schema.encode(value).clone();
        return sender.apply(new Content(key, data, Map.copyOf(properties), eventMillis));
    }
}
