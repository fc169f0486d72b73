package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.WriterSlot;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.schema.Schema;

/** A message as the application gets it. */
record Received<T>(Schema<T> schema, WriterSlot slot, long offset, Content content) implements QuorumMessage<T> {
    @Override
    public T value() {
        return schema.decode(content.data());
    }

    @Override
    public byte[] data() {
        return content.data();
    }

    @Override
    public Optional<String> key() {
        return Optional.ofNullable(content.key());
    }

    @Override
    public Map<String, String> properties() {
        return content.properties();
    }

    @Override
    public Optional<Instant> eventTime() {
        return content.eventMillis() > 0 ? Optional.of(Instant.ofEpochMilli(content.eventMillis())) : Optional.empty();
    }

    @Override
    public String toString() {
        return "QuorumMessage[slot=" + slot + ", offset=" + offset + "]";
    }
}
