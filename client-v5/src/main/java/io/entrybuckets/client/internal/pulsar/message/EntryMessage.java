package io.entrybuckets.client.internal.pulsar.message;

import io.entrybuckets.client.internal.member.Delivery;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.impl.MessageImpl;
import org.jspecify.annotations.Nullable;

/** A view of one message in an {@link EntryBatch}. Nothing is copied or decoded until it is asked for. */
public final class EntryMessage<T> implements Message<T> {
    public final EntryBatch<T> batch;
    public final int index;
    public final Delivery<Message<T>> delivery;
    private final int failures;
    private volatile @Nullable MessageImpl<T> header;

    EntryMessage(EntryBatch<T> batch, int index, Delivery<Message<T>> delivery, int failures) {
        this.batch = batch;
        this.index = index;
        this.delivery = delivery;
        this.failures = failures;
    }

    public Source<T> source() {
        return batch.source;
    }

    @Override
    public @Nullable T value() {
        Source<T> source = batch.source;
        return Schemas.toV5(
                source.decodesAlone() && batch.isPlain()
                        ? source.schema().decode(batch.bytes(index))
                        : batch.toStock(index).getValue());
    }

    @Override
    public byte @Nullable [] data() {
        return batch.isPlain() ? batch.bytes(index) : batch.toStock(index).getData();
    }

    @Override
    public MessageId id() {
        return new Receipt(delivery.ticket(), index).toId(batch.source, batch.place(index));
    }

    @Override
    public Optional<String> key() {
        return Optional.ofNullable(batch.key(index));
    }

    @Override
    public Map<String, String> properties() {
        return header().getProperties();
    }

    @Override
    public Instant publishTime() {
        return Instant.ofEpochMilli(batch.metadata.getPublishTime());
    }

    @Override
    public Optional<Instant> eventTime() {
        return Optional.of(header().getEventTime()).filter(millis -> millis > 0).map(Instant::ofEpochMilli);
    }

    @Override
    public long sequenceId() {
        return header().getSequenceId();
    }

    @Override
    public Optional<String> producerName() {
        return Optional.of(batch.metadata.getProducerName()).filter(name -> !name.isEmpty());
    }

    @Override
    public String topic() {
        return batch.source.label();
    }

    /** Counts retries only. As with a stock stream consumer, a handover or a crash leaves it at 0. */
    @Override
    public int redeliveryCount() {
        return failures;
    }

    @Override
    public int size() {
        return batch.length(index);
    }

    @Override
    public Optional<String> replicatedFrom() {
        return batch.metadata.hasReplicatedFrom() ? Optional.of(batch.metadata.getReplicatedFrom()) : Optional.empty();
    }

    /** Only this is kept, since a copy of the value would double what a message holds. */
    public MessageImpl<T> header() {
        MessageImpl<T> made = header;
        if (made == null) {
            made = batch.header(index);
            header = made;
        }
        return made;
    }
}
