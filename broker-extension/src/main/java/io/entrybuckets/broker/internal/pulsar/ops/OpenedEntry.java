package io.entrybuckets.broker.internal.pulsar.ops;

import io.entrybuckets.broker.internal.lanes.LogEntry;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.entry.CopiedEntry;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.pulsar.common.api.proto.KeyValue;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.api.proto.SingleMessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/** Opens an entry for an operator to look at. Dispatch never does. */
final class OpenedEntry {

    private final Offset start;
    private final HashRange stamp;
    private final ByteBuf stored;
    private final MessageMetadata metadata = new MessageMetadata();

    private OpenedEntry(Offset start, HashRange stamp, ByteBuf stored) {
        this.start = start;
        this.stamp = stamp;
        this.stored = stored;
    }

    /** Returns its messages in order, or nothing if it is corrupt or an encrypted batch. */
    static Optional<List<Blocker>> messagesOf(LogEntry<ByteBuf> entry) {
        return new OpenedEntry(entry.start(), entry.stamp(), entry.data()).messages();
    }

    /** Returns who wrote an entry, if it holds several keys. Of an encrypted batch, only a stamp can show that. */
    static Optional<String> producerIfMixed(Entry entry) {
        MessageMetadata metadata = LogReader.metadataOf(entry);
        if (metadata == null || metadata.getNumMessagesInBatch() < 2) {
            return Optional.empty();
        }
        String producer = metadata.getProducerName();
        HashRange stamp = BrokerVersion.RUNNING.stamp(metadata, entry.getDataBuffer());
        boolean mixed = new OpenedEntry(Offsets.before(entry.getPosition()), HashRange.ALL, entry.getDataBuffer())
                .messages()
                .map(messages -> messages.stream().map(Blocker::hash).distinct().count() > 1)
                .orElse(stamp.width() > 1 && stamp.width() < HashRange.MAX_HASH);
        return mixed ? Optional.of(producer) : Optional.empty();
    }

    /** Returns what can be said of an entry that cannot be opened. */
    static Blocker unopened(LogEntry<ByteBuf> entry) {
        MessageMetadata metadata = LogReader.metadataOf(entry.data());
        return new Blocker(
                entry.start(),
                entry.stamp().start(),
                null,
                null,
                metadata == null ? 0 : metadata.getPublishTime(),
                metadata == null ? "" : metadata.getProducerName(),
                Map.of(),
                new byte[0],
                entry.data().readableBytes(),
                metadata != null && metadata.getEncryptionKeysCount() > 0);
    }

    private Optional<List<Blocker>> messages() {
        try {
            return read();
        } catch (RuntimeException corrupt) {
            return Optional.empty();
        }
    }

    private Optional<List<Blocker>> read() {
        ByteBuf bytes = stored.duplicate();
        Commands.parseMessageMetadata(bytes, metadata);
        boolean batch = metadata.hasNumMessagesInBatch();
        if (!batch && (isEncrypted() || metadata.getNumChunksFromMsg() > 1)) {
            return Optional.of(List.of(single(bytes)));
        } else if (isEncrypted() || metadata.getUncompressedSize() > StoredEntry.MAX_MESSAGE_BYTES) {
            return Optional.empty();
        }
        ByteBuf payload = Unpooled.wrappedBuffer(CopiedEntry.uncompress(metadata, ByteBufUtil.getBytes(bytes)));
        return Optional.of(batch ? batch(payload) : List.of(single(payload)));
    }

    private Blocker single(ByteBuf value) {
        return message(
                0,
                metadata.hasOrderingKey() ? metadata.getOrderingKey() : null,
                metadata.hasPartitionKey() ? metadata.getPartitionKey() : null,
                metadata.getPropertiesList(),
                value);
    }

    private List<Blocker> batch(ByteBuf payload) {
        List<Blocker> messages = new ArrayList<>();
        for (int index = 0; index < metadata.getNumMessagesInBatch(); index++) {
            SingleMessageMetadata single = new SingleMessageMetadata();
            single.parseFrom(payload, payload.readInt());
            messages.add(message(
                    index,
                    single.hasOrderingKey() ? single.getOrderingKey() : null,
                    single.hasPartitionKey() ? single.getPartitionKey() : null,
                    single.getPropertiesList(),
                    payload.readSlice(single.getPayloadSize())));
        }
        return messages;
    }

    private Blocker message(
            int index, byte @Nullable [] orderingKey, @Nullable String key, List<KeyValue> properties, ByteBuf value) {
        Map<String, String> byName = new TreeMap<>();
        properties.forEach(property -> byName.put(property.getKey(), property.getValue()));
        int shown = isEncrypted() ? 0 : Math.min(value.readableBytes(), Blocker.MAX_VALUE_BYTES);
        return new Blocker(
                new Offset(start.ledger(), start.entry(), index),
                Ranges.routed(KeyHash.of(orderingKey, key), stamp),
                key,
                orderingKey,
                metadata.getPublishTime(),
                metadata.getProducerName(),
                byName,
                ByteBufUtil.getBytes(value, value.readerIndex(), shown),
                value.readableBytes(),
                isEncrypted());
    }

    private boolean isEncrypted() {
        return metadata.getEncryptionKeysCount() > 0;
    }
}
