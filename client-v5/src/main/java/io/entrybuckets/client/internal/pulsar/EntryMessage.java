package io.entrybuckets.client.internal.pulsar;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.impl.MessageImpl;
import org.jspecify.annotations.Nullable;

/** A view of one message in an {@link EntryBatch}. Nothing is copied or decoded until it is asked for. */
final class EntryMessage<T> implements Message<T> {
    private final EntryBatch<T> batch;
    private final int index;
    private final long ticket;
    private volatile @Nullable MessageImpl<T> stock;

    EntryMessage(EntryBatch<T> batch, int index, long ticket) {
        this.batch = batch;
        this.index = index;
        this.ticket = ticket;
    }

    @Override
    public @Nullable T value() {
        Source<T> source = batch.source;
        return Schemas.toV5(
                source.decodesAlone() && batch.isPlain()
                        ? source.schema().decode(batch.bytes(index))
                        : stock().getValue());
    }

    @Override
    public byte @Nullable [] data() {
        return batch.isPlain() ? batch.bytes(index) : stock().getData();
    }

    @Override
    public MessageId id() {
        return new Receipt(
                batch.source.memberId(), ticket, batch.source.segmentId(), batch.start(), index, batch.isBatched());
    }

    @Override
    public Optional<String> key() {
        return Optional.ofNullable(batch.key(index));
    }

    @Override
    public Map<String, String> properties() {
        return stock().getProperties();
    }

    @Override
    public Instant publishTime() {
        return Instant.ofEpochMilli(batch.metadata.getPublishTime());
    }

    @Override
    public Optional<Instant> eventTime() {
        return Optional.of(stock().getEventTime()).filter(millis -> millis > 0).map(Instant::ofEpochMilli);
    }

    @Override
    public long sequenceId() {
        return stock().getSequenceId();
    }

    @Override
    public Optional<String> producerName() {
        return Optional.of(batch.metadata.getProducerName()).filter(name -> !name.isEmpty());
    }

    @Override
    public String topic() {
        return batch.source.topic();
    }

    /** Always 0, as a stock stream consumer's is after a handover: a lane rewinds, and counts nothing per message. */
    @Override
    public int redeliveryCount() {
        return 0;
    }

    @Override
    public int size() {
        return batch.length(index);
    }

    @Override
    public Optional<String> replicatedFrom() {
        return batch.metadata.hasReplicatedFrom() ? Optional.of(batch.metadata.getReplicatedFrom()) : Optional.empty();
    }

    private MessageImpl<T> stock() {
        MessageImpl<T> made = stock;
        if (made == null) {
            made = batch.toStock(index);
            stock = made;
        }
        return made;
    }
}
