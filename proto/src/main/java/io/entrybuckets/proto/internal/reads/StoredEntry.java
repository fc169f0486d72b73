package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.BatchCursor;
import io.entrybuckets.proto.internal.wire.Stamps;
import io.entrybuckets.proto.internal.wire.TransactionId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.pulsar.common.api.proto.CompressionType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.compression.CompressionCodecProvider;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/**
 * An entry on the heap, to take messages out of. Any method throws an unchecked exception if the entry is not what its
 * metadata says. For one thread at a time.
 */
public final class StoredEntry {
    /** A producer states the size, and Pulsar's own limit on an entry is 5 MB. A chunked message can be larger. */
    public static final int MAX_MESSAGE_BYTES = 64 << 20;

    private final Offset start;
    private final byte[] metadataBytes;
    private final byte[] payload;
    private @Nullable MessageMetadata parsed;

    StoredEntry(Offset start, byte[] metadataBytes, byte[] payload) {
        this.start = start;
        this.metadataBytes = metadataBytes;
        this.payload = payload;
    }

    /** Copies an entry as it is stored. It leaves the buffer as it is, and never throws. */
    public static StoredEntry copyOf(Offset start, ByteBuf stored) {
        ByteBuf bytes = stored.duplicate();
        try {
            Commands.skipBrokerEntryMetadataIfExist(bytes);
            Commands.skipChecksumIfPresent(bytes);
            byte[] metadata = ByteBufUtil.getBytes(bytes.readSlice(bytes.readInt()));
            return new StoredEntry(start, metadata, ByteBufUtil.getBytes(bytes));
        } catch (RuntimeException corrupt) {
            return new StoredEntry(start, new byte[0], new byte[0]);
        }
    }

    public Offset start() {
        return start;
    }

    public Span span() {
        return Span.entryAt(start);
    }

    public int sizeBytes() {
        return metadataBytes.length + payload.length;
    }

    public long publishMillis() {
        return metadata().getPublishTime();
    }

    public boolean isMarker() {
        return metadata().hasMarkerType();
    }

    /** For a marker: returns the offset from which a backward search meets only markers up to this one. */
    public Offset leap(ProofMarkers markers) {
        return markers.leap(start, metadata(), Unpooled.wrappedBuffer(payload));
    }

    /** Of the payload as it is stored, with those of the other chunks of its message. */
    public int wholeBytes() {
        return chunks() > 1 && metadata().hasTotalChunkMsgSize()
                ? Math.max(payload.length, metadata().getTotalChunkMsgSize())
                : payload.length;
    }

    /** What it takes beside the payload to open it: a codec's output, a copy of that, and a message out of a batch. */
    public long openingBytes() {
        if (isEncrypted()) {
            return 0;
        } else if (metadata().getCompression() == CompressionType.NONE) {
            return isBatch() ? payload.length : 0;
        }
        return 2L * Math.max(0, Math.min(MAX_MESSAGE_BYTES, metadata().getUncompressedSize()));
    }

    public @Nullable TransactionId transaction() {
        MessageMetadata metadata = metadata();
        return metadata.hasTxnidMostBits() && metadata.hasTxnidLeastBits()
                ? new TransactionId(metadata.getTxnidMostBits(), metadata.getTxnidLeastBits())
                : null;
    }

    /** Whether its stamp leaves room for a key that has no ordering key beside it. */
    public boolean stampAdmits(String key) {
        return !isBatch() || Stamps.read(metadata(), metadataBytes).contains(KeyHash.routed(KeyHash.of(key)));
    }

    public boolean isEncrypted() {
        return metadata().getEncryptionKeysCount() > 0;
    }

    /** Whether its keys cannot be seen. Outside a batch, the key is never encrypted. */
    public boolean hidesKeys() {
        return isEncrypted() && isBatch();
    }

    /** Whether it is a chunk of a message other than the last, which stands for the whole. */
    public boolean isEarlyChunk() {
        return chunks() > 1 && metadata().getChunkId() != chunks() - 1;
    }

    public int chunks() {
        return Math.max(1, metadata().getNumChunksFromMsg());
    }

    /** Whether it is chunk {@code number} of the message that ends in {@code last}. */
    public boolean isChunkOf(StoredEntry last, int number) {
        return chunks() > 1
                && metadata().getChunkId() == number
                && metadata().getUuid().equals(last.metadata().getUuid());
    }

    /** Returns this last chunk with the payloads of all chunks, in their order. */
    public StoredEntry joined(Collection<StoredEntry> chunks) {
        ByteBuffer whole = ByteBuffer.allocate(
                chunks.stream().mapToInt(chunk -> chunk.payload.length).sum());
        chunks.forEach(chunk -> whole.put(chunk.payload));
        return new StoredEntry(start, metadataBytes, whole.array());
    }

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

    /**
     * Returns the last message that fits a query. One that is encrypted or chunked comes as it is stored. Not for a key
     * if the entry {@link #hidesKeys}.
     */
    public @Nullable StoredMessage find(Query query) {
        int size = isBatch() ? metadata().getNumMessagesInBatch() : 1;
        if (query instanceof Query.Key wanted) {
            if (isBatch()) {
                return lastInBatch((index, message) -> wanted.key().equals(message.key()));
            }
            return metadata().hasPartitionKey() && metadata().getPartitionKey().equals(wanted.key()) ? at(0) : null;
        } else if (query instanceof Query.At wanted) {
            return wanted.place().index() < size ? at(wanted.place().index()) : null;
        }
        return isBatch() && !isEncrypted() ? lastInBatch((index, message) -> true) : at(size - 1);
    }

    private @Nullable StoredMessage at(int index) {
        return isEncrypted() || chunks() > 1
                ? new StoredMessage(place(index), metadataBytes, null, payload)
                : open(index);
    }

    /** Returns a message of a payload that is whole and not encrypted, unless compaction has removed it. */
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
        return uncompress(metadata, payload);
    }

    /** Returns the payload of an entry, or of all chunks of a message, as its producer had it. */
    public static byte[] uncompress(MessageMetadata metadata, byte[] payload) {
        try {
            ByteBuf plain = CompressionCodecProvider.getCompressionCodec(metadata.getCompression())
                    .decode(Unpooled.wrappedBuffer(payload), metadata.getUncompressedSize());
            try {
                return ByteBufUtil.getBytes(plain);
            } finally {
                plain.release();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Offset place(int index) {
        return new Offset(start.ledger(), start.entry(), index);
    }

    private boolean isBatch() {
        return metadata().hasNumMessagesInBatch();
    }

    private MessageMetadata metadata() {
        if (parsed == null) {
            MessageMetadata metadata = new MessageMetadata();
            metadata.parseFrom(metadataBytes);
            parsed = metadata;
        }
        return parsed;
    }
}
