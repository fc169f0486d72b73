package io.entrybuckets.client.internal.pulsar.message;

import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.client.impl.v5.MessageIdV5;
import org.jspecify.annotations.Nullable;

/** A message that a read has found. Its value is decoded when it is asked for. */
public final class FoundMessage<T> implements Message<T> {
    private final long segmentId;
    private final MessageImpl<T> stock;

    public FoundMessage(long segmentId, String log, Schema<T> schema, StoredMessage stored) {
        this.segmentId = segmentId;
        ByteBuf value = Unpooled.wrappedBuffer(stored.value());
        stock = EntryBatch.toStock(log, stored.place(), stored.metadata(), stored.single(), value, schema);
    }

    @Override
    public @Nullable T value() {
        return Schemas.toV5(stock.getValue());
    }

    @Override
    public byte @Nullable [] data() {
        return stock.getData();
    }

    @Override
    public MessageId id() {
        return new MessageIdV5(stock.getMessageId(), segmentId);
    }

    @Override
    public Optional<String> key() {
        return Optional.ofNullable(stock.getKey());
    }

    @Override
    public Map<String, String> properties() {
        return stock.getProperties();
    }

    @Override
    public Instant publishTime() {
        return Instant.ofEpochMilli(stock.getPublishTime());
    }

    @Override
    public Optional<Instant> eventTime() {
        return stock.getEventTime() > 0 ? Optional.of(Instant.ofEpochMilli(stock.getEventTime())) : Optional.empty();
    }

    @Override
    public long sequenceId() {
        return stock.getSequenceId();
    }

    @Override
    public Optional<String> producerName() {
        return Optional.ofNullable(stock.getProducerName());
    }

    @Override
    public String topic() {
        return stock.getTopicName();
    }

    @Override
    public int redeliveryCount() {
        return 0;
    }

    @Override
    public int size() {
        return stock.size();
    }

    @Override
    public Optional<String> replicatedFrom() {
        return Optional.ofNullable(stock.getReplicatedFrom());
    }
}
