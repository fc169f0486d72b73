package io.entrybuckets.broker.internal.pulsar.ops;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.CopiedEntry;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** Opens an entry for an operator to look at. */
final class OpenedEntry {
    /**
     * A message, or one chunk of it.
     *
     * @param key all 32 bits of its key's hash, as it is routed
     */
    record Message(Blocker shown, int key, int chunk, boolean isEarlyChunk) {}

    private OpenedEntry() {}

    /** Returns its messages in order, or nothing if it is corrupt or an encrypted batch. */
    static Optional<List<Message>> messagesOf(Offset start, HashRange stamp, ByteBuf stored) {
        CopiedEntry entry = CopiedEntry.copyOf(start, stored);
        try {
            return entry.hidesKeys()
                    ? Optional.empty()
                    : Optional.of(entry.messages().stream()
                            .map(message -> describe(message, stamp, entry.isEarlyChunk()))
                            .toList());
        } catch (RuntimeException corrupt) {
            return Optional.empty();
        }
    }

    /** Returns who wrote an entry, if it holds several keys. Of an encrypted batch, only a stamp can show that. */
    static Optional<String> producerIfMixed(Entry entry) {
        MessageMetadata metadata = LogReader.metadataOf(entry);
        if (metadata == null || metadata.getNumMessagesInBatch() < 2) {
            return Optional.empty();
        }
        String producer = metadata.getProducerName();
        HashRange stamp = BrokerVersion.RUNNING.stamp(metadata, entry.getDataBuffer());
        boolean mixed = messagesOf(Offsets.before(entry.getPosition()), HashRange.ALL, entry.getDataBuffer())
                .map(messages -> messages.stream()
                                .map(message -> message.shown().hash())
                                .distinct()
                                .count()
                        > 1)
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
                metadata != null && metadata.getEncryptionKeysCount() > 0,
                null);
    }

    private static Message describe(StoredMessage message, HashRange stamp, boolean isEarlyChunk) {
        int key = KeyProgress.routed(message.keyHash(), stamp);
        MessageMetadata metadata = message.metadata();
        return new Message(
                show(message, KeyProgress.hashOf(key)),
                key,
                metadata.hasChunkId() ? metadata.getChunkId() : 0,
                isEarlyChunk);
    }

    private static Blocker show(StoredMessage message, int hash) {
        byte[] value = message.value();
        return new Blocker(
                message.place(),
                hash,
                message.key(),
                message.orderingKey(),
                message.publishMillis(),
                message.metadata().getProducerName(),
                message.properties(),
                Arrays.copyOf(value, message.isEncrypted() ? 0 : Math.min(value.length, Blocker.MAX_VALUE_BYTES)),
                value.length,
                message.isEncrypted(),
                message.schemaVersion());
    }
}
