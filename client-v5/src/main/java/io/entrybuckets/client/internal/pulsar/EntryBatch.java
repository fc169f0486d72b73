package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.client.internal.member.Delivery;
import io.entrybuckets.client.internal.member.Empty;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.Stamps;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.impl.BatchMessageIdImpl;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.api.proto.SingleMessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One entry: its payload in a single array, and where each message lies in it. Immutable once made.
 *
 * <p>Key and bytes, which every application asks for, come straight from here. For anything else a message becomes one
 * of Pulsar's, which costs a copy of the metadata.
 */
final class EntryBatch<T> implements Batch<Message<T>> {
    /** Each message of a batch starts with the size of its metadata. */
    private static final int SIZE_BYTES = Integer.BYTES;

    final Source<T> source;
    final MessageMetadata metadata = new MessageMetadata();
    private final Offset start;
    private final @Nullable Offset firstChunk;
    private final HashRange stamp;
    private final boolean batched;
    private final byte[] payload;
    private final @Nullable String[] keys;

    /** Where each value starts and ends. A message's metadata lies between the value before it and its own. */
    private final int[] valueStarts;

    private final int[] valueEnds;

    /** Whether some message has an ordering key or a null value, which only its full metadata tells. */
    private boolean unusual;

    /**
     * Throws an unchecked exception if the entry is not what its metadata says.
     *
     * @param encrypted the payload could not be decrypted, so it counts as one message, even if it is a batch
     */
    EntryBatch(
            Source<T> source,
            Offset start,
            @Nullable Offset firstChunk,
            MessageMetadata entry,
            byte[] payload,
            boolean encrypted) {
        this.firstChunk = firstChunk;
        batched = entry.hasNumMessagesInBatch() && !encrypted;
        int size = batched ? entry.getNumMessagesInBatch() : 1;
        if (size < 1 || (batched && size > payload.length / SIZE_BYTES)) {
            throw new IllegalArgumentException("it claims " + size + " messages in " + payload.length + " bytes");
        }
        this.source = source;
        this.start = start;
        this.payload = payload;
        metadata.copyFrom(entry);
        stamp = stampOf(entry);
        keys = new String[size];
        valueStarts = new int[size];
        valueEnds = new int[size];
        if (batched) {
            index();
        } else {
            keys[0] = entry.hasPartitionKey() ? entry.getPartitionKey() : null;
            valueEnds[0] = payload.length;
            unusual = entry.hasOrderingKey() || entry.isNullValue();
        }
    }

    /** Returns an entry that is only counted. */
    static <M> Empty<M> empty(Offset start, MessageMetadata entry) {
        return new Empty<>(start, stampOf(entry), permits(entry), cost(entry));
    }

    private static HashRange stampOf(MessageMetadata entry) {
        return Stamps.of(
                entry,
                entry.hasEntryHashMin() ? entry.getEntryHashMin() : -1,
                entry.hasEntryHashMax() ? entry.getEntryHashMax() : -1);
    }

    private static int permits(MessageMetadata entry) {
        return Math.max(1, entry.getNumMessagesInBatch());
    }

    private static long cost(MessageMetadata entry) {
        return SegmentReport.cost(entry.getUncompressedSize(), permits(entry));
    }

    private void index() {
        ByteBuf buffer = Unpooled.wrappedBuffer(payload);
        SingleMessageMetadata single = new SingleMessageMetadata();
        unusual = metadata.isNullValue();
        for (int i = 0; i < keys.length; i++) {
            single.parseFrom(buffer, buffer.readInt());
            valueStarts[i] = buffer.readerIndex();
            valueEnds[i] = buffer.skipBytes(single.getPayloadSize()).readerIndex();
            keys[i] = single.hasPartitionKey() ? single.getPartitionKey() : null;
            unusual |= single.hasOrderingKey() || single.isNullValue();
        }
    }

    @Override
    public Offset start() {
        return start;
    }

    @Override
    public @Nullable Offset firstChunk() {
        return firstChunk;
    }

    @Override
    public HashRange stamp() {
        return stamp;
    }

    @Override
    public int size() {
        return keys.length;
    }

    @Override
    public int permits() {
        return permits(metadata);
    }

    @Override
    public long cost() {
        return cost(metadata);
    }

    @Override
    public int hash(int index) {
        byte[] orderingKey = null;
        if (unusual) {
            MessageImpl<T> message = toStock(index);
            orderingKey = message.hasOrderingKey() ? message.getOrderingKey() : null;
        }
        return KeyHash.of(orderingKey, keys[index]);
    }

    @Override
    public Message<T> message(int index, Delivery<Message<T>> delivery, int failures) {
        return new EntryMessage<>(this, index, delivery, failures);
    }

    /** Returns where a message is stored, as Pulsar names it. */
    MessageIdImpl place(int index) {
        return batched
                ? new BatchMessageIdImpl(start.ledger(), start.entry(), -1, index)
                : new MessageIdImpl(start.ledger(), start.entry(), -1);
    }

    /** Whether {@link #bytes} is all there is to know of each value. */
    boolean isPlain() {
        return !unusual;
    }

    @Nullable
    String key(int index) {
        return keys[index];
    }

    int length(int index) {
        return valueEnds[index] - valueStarts[index];
    }

    byte[] bytes(int index) {
        return Arrays.copyOfRange(payload, valueStarts[index], valueEnds[index]);
    }

    MessageImpl<T> toStock(int index) {
        ByteBuf value = Unpooled.wrappedBuffer(payload, valueStarts[index], length(index));
        MessageIdImpl place = place(index);
        if (!(place instanceof BatchMessageIdImpl id)) {
            return StockMessages.alone(source.topic(), place, metadata, value, source.schema());
        }
        int from = (index == 0 ? 0 : valueEnds[index - 1]) + SIZE_BYTES;
        SingleMessageMetadata single = new SingleMessageMetadata();
        single.parseFrom(Unpooled.wrappedBuffer(payload).readerIndex(from), valueStarts[index] - from);

        return StockMessages.inBatch(source.topic(), id, metadata, single, value, source.schema());
    }
}
