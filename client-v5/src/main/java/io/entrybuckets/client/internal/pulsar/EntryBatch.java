package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.Stamps;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.Optional;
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
    private final HashRange stamp;
    private final byte[] payload;
    private final @Nullable String[] keys;

    /** Where each value starts and ends. A message's metadata lies between the value before it and its own. */
    private final int[] valueStarts;

    private final int[] valueEnds;

    /** Whether some message has an ordering key or a null value, which only its full metadata tells. */
    private boolean unusual;

    /** Throws an unchecked exception if the entry is not what its metadata says. */
    EntryBatch(Source<T> source, Offset start, MessageMetadata entry, byte[] payload) {
        if (entry.hasNumChunksFromMsg() && entry.getNumChunksFromMsg() > 1) {
            throw Errors.notSupported("chunked messages");
        }
        int size = entry.getNumMessagesInBatch();
        if (size < 1 || (entry.hasNumMessagesInBatch() && size > payload.length / SIZE_BYTES)) {
            throw new IllegalArgumentException("it claims " + size + " messages in " + payload.length + " bytes");
        }
        this.source = source;
        this.start = start;
        this.payload = payload;
        metadata.copyFrom(entry);
        stamp = Stamps.of(entry);
        keys = new String[size];
        valueStarts = new int[size];
        valueEnds = new int[size];
        if (entry.hasNumMessagesInBatch()) {
            index();
        } else {
            keys[0] = entry.hasPartitionKey() ? entry.getPartitionKey() : null;
            valueEnds[0] = payload.length;
            unusual = entry.hasOrderingKey() || entry.isNullValue();
        }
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
    public HashRange stamp() {
        return stamp;
    }

    @Override
    public int size() {
        return keys.length;
    }

    @Override
    public long cost() {
        return SegmentReport.cost(metadata.getUncompressedSize(), size());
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
    public Message<T> message(int index, long ticket) {
        return new EntryMessage<>(this, index, ticket);
    }

    boolean isBatched() {
        return metadata.hasNumMessagesInBatch();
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
        if (!isBatched()) {
            MessageIdImpl id = new MessageIdImpl(start.ledger(), start.entry(), -1);
            return MessageImpl.create(
                    source.topic(), id, metadata, value, Optional.empty(), null, source.schema(), 0, false, -1);
        }
        int from = (index == 0 ? 0 : valueEnds[index - 1]) + SIZE_BYTES;
        SingleMessageMetadata single = new SingleMessageMetadata();
        single.parseFrom(Unpooled.wrappedBuffer(payload).readerIndex(from), valueStarts[index] - from);
        BatchMessageIdImpl id = new BatchMessageIdImpl(start.ledger(), start.entry(), -1, index);
        return MessageImpl.create(
                source.topic(), id, metadata, single, value, Optional.empty(), null, source.schema(), 0, false, -1);
    }
}
