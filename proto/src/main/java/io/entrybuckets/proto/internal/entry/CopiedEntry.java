package io.entrybuckets.proto.internal.entry;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.ProofMarkers;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.pulsar.common.api.proto.CompressionType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/** An entry on the heap, read with Pulsar's own parsers and codecs. */
public final class CopiedEntry implements StoredEntry {
    private final Offset start;
    private final byte[] metadataBytes;
    private final byte[] payload;
    private @Nullable MessageMetadata parsed;

    CopiedEntry(Offset start, byte[] metadataBytes, byte[] payload) {
        this.start = start;
        this.metadataBytes = metadataBytes;
        this.payload = payload;
    }

    /** Copies an entry as it is stored. It leaves the buffer as it is, and never throws. */
    public static CopiedEntry copyOf(Offset start, ByteBuf stored) {
        ByteBuf bytes = stored.duplicate();
        try {
            Commands.skipBrokerEntryMetadataIfExist(bytes);
            Commands.skipChecksumIfPresent(bytes);
            byte[] metadata = ByteBufUtil.getBytes(bytes.readSlice(bytes.readInt()));
            return new CopiedEntry(start, metadata, ByteBufUtil.getBytes(bytes));
        } catch (RuntimeException corrupt) {
            return new CopiedEntry(start, new byte[0], new byte[0]);
        }
    }

    @Override
    public Offset start() {
        return start;
    }

    @Override
    public int sizeBytes() {
        return metadataBytes.length + payload.length;
    }

    @Override
    public long publishMillis() {
        return metadata().getPublishTime();
    }

    @Override
    public boolean isMarker() {
        return metadata().hasMarkerType();
    }

    @Override
    public Offset leap(ProofMarkers markers) {
        return markers.leap(start, metadata().getProducerName(), payload);
    }

    @Override
    public int wholeBytes() {
        return chunks() > 1 && metadata().hasTotalChunkMsgSize()
                ? Math.max(payload.length, metadata().getTotalChunkMsgSize())
                : payload.length;
    }

    @Override
    public long openingBytes() {
        if (isEncrypted()) {
            return 0;
        } else if (metadata().getCompression() == CompressionType.NONE) {
            return isBatch() ? payload.length : 0;
        }
        return 2L * Math.max(0, Math.min(MAX_MESSAGE_BYTES, metadata().getUncompressedSize()));
    }

    @Override
    public @Nullable TransactionId transaction() {
        MessageMetadata metadata = metadata();
        return metadata.hasTxnidMostBits() && metadata.hasTxnidLeastBits()
                ? new TransactionId(metadata.getTxnidMostBits(), metadata.getTxnidLeastBits())
                : null;
    }

    @Override
    public boolean stampAdmits(String key) {
        return !isBatch() || Stamps.read(metadata(), metadataBytes).contains(KeyHash.routed(KeyHash.of(key)));
    }

    @Override
    public boolean isEncrypted() {
        return metadata().getEncryptionKeysCount() > 0;
    }

    @Override
    public boolean hidesKeys() {
        return isEncrypted() && isBatch();
    }

    @Override
    public boolean isEarlyChunk() {
        return chunks() > 1 && metadata().getChunkId() != chunks() - 1;
    }

    @Override
    public int chunks() {
        return Math.max(1, metadata().getNumChunksFromMsg());
    }

    @Override
    public boolean isChunkOf(StoredEntry last, int number) {
        return chunks() > 1
                && metadata().getChunkId() == number
                && metadata().getUuid().equals(((CopiedEntry) last).metadata().getUuid());
    }

    @Override
    public CopiedEntry joined(Collection<StoredEntry> chunks) {
        ByteBuffer whole = ByteBuffer.allocate(chunks.stream()
                .mapToInt(chunk -> ((CopiedEntry) chunk).payload.length)
                .sum());
        chunks.forEach(chunk -> whole.put(((CopiedEntry) chunk).payload));
        return new CopiedEntry(start, metadataBytes, whole.array());
    }

    @Override
    public void forEachKey(Consumer<String> action) {
        if (isBatch()) {
            lastInBatch((index, message) -> {
                String key = message.key();
                if (key != null) {
                    action.accept(key);
                }
                return false;
            });
        } else if (metadata().hasPartitionKey()) {
            action.accept(metadata().getPartitionKey());
        }
    }

    @Override
    public @Nullable StoredMessage find(Query query) {
        int size = isBatch() ? metadata().getNumMessagesInBatch() : 1;
        if (query instanceof Query.Key wanted) {
            if (isBatch()) {
                return lastInBatch((index, message) -> wanted.key().equals(message.key()));
            }
            return metadata().hasPartitionKey() && metadata().getPartitionKey().equals(wanted.key()) ? at(0) : null;
        } else if (query instanceof Query.At wanted) {
            int index = indexOf(wanted);
            return index < size ? at(index) : null;
        }
        return isBatch() && !isEncrypted() ? lastInBatch((index, message) -> true) : at(size - 1);
    }

    /** Returns where a message is in the entry, given where it is in a part. */
    private int indexOf(Query.At wanted) {
        int index = wanted.place().index();
        if (wanted.part() == PartId.WHOLE) {
            return index;
        }
        int[] indexes = {PartId.messageOf(wanted.part())};
        if (indexes[0] < 0) {
            indexes = isBatch() && !isEncrypted() && SlicedBatch.isPlausible(metadata(), payload.length)
                    ? SlicedBatch.slice(
                                    uncompressed(),
                                    Stamps.read(metadata(), metadataBytes),
                                    new int[metadata().getNumMessagesInBatch() + 1])
                            .indexesOf(wanted.part())
                    : new int[0];
        }
        return index < indexes.length ? indexes[index] : Integer.MAX_VALUE;
    }

    /** Returns all its messages, which share one parse of its metadata. Not if it {@link #hidesKeys}. */
    public List<StoredMessage> messages() {
        if (!isBatch()) {
            return List.of(requireNonNull(at(0)));
        }
        byte[] batch = uncompressed();
        BatchCursor cursor = new BatchCursor(batch);
        List<StoredMessage> messages = new ArrayList<>();
        for (int index = 0; index < metadata().getNumMessagesInBatch(); index++) {
            cursor.next();
            byte[] single = Arrays.copyOfRange(batch, cursor.metadataStart(), cursor.valueStart());
            byte[] value = Arrays.copyOfRange(batch, cursor.valueStart(), cursor.valueEnd());
            messages.add(new StoredMessage(place(index), metadataBytes, metadata(), single, value));
        }
        return messages;
    }

    private @Nullable StoredMessage at(int index) {
        return isEncrypted() || chunks() > 1
                ? new StoredMessage(place(index), metadataBytes, null, payload)
                : open(index);
    }

    @Override
    public @Nullable StoredMessage open(int wanted) {
        return isBatch()
                ? lastInBatch((index, message) -> index == wanted)
                : new StoredMessage(start, metadataBytes, null, uncompressed());
    }

    private @Nullable StoredMessage lastInBatch(BiPredicate<Integer, BatchCursor> fits) {
        byte[] batch = uncompressed();
        BatchCursor message = new BatchCursor(batch);
        int found = -1;
        int metadataAt = 0;
        int valueAt = 0;
        int valueEnd = 0;
        for (int index = 0, size = metadata().getNumMessagesInBatch(); index < size; index++) {
            message.next();
            if (!message.isCompactedOut() && fits.test(index, message)) {
                found = index;
                metadataAt = message.metadataStart();
                valueAt = message.valueStart();
                valueEnd = message.valueEnd();
            }
        }
        return found < 0
                ? null
                : new StoredMessage(
                        place(found),
                        metadataBytes,
                        Arrays.copyOfRange(batch, metadataAt, valueAt),
                        Arrays.copyOfRange(batch, valueAt, valueEnd));
    }

    private byte[] uncompressed() {
        MessageMetadata metadata = metadata();
        if (metadata.getCompression() == CompressionType.NONE) {
            return payload;
        } else if (metadata.getUncompressedSize() > MAX_MESSAGE_BYTES) {
            throw new IllegalArgumentException(
                    "it holds " + metadata.getUncompressedSize() + " bytes, and the limit is " + MAX_MESSAGE_BYTES);
        }
        return Payloads.uncompress(metadata, payload);
    }

    private Offset place(int index) {
        return new Offset(start.ledger(), start.entry(), index);
    }

    private boolean isBatch() {
        return metadata().hasNumMessagesInBatch();
    }

    private MessageMetadata metadata() {
        if (parsed == null) {
            parsed = StoredMessage.parse(metadataBytes);
        }
        return parsed;
    }
}
