package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slicing;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.pulsar.common.api.proto.BrokerEntryMetadata;
import org.apache.pulsar.common.api.proto.CompressionType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.compression.CompressionCodecProvider;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/** A stored batch on the heap, from which the parts for stock consumers are made. Immutable. */
public final class SlicedBatch implements OpenBatch {
    /** A batch that is larger when uncompressed is not opened. Producers stop at 128 KB by default. */
    public static final int MAX_BYTES = 32 << 20;

    /** Fewer bytes than this would not shrink. */
    private static final int MIN_COMPRESSED_BYTES = 96;

    // The tags of the fields in which parts differ.
    private static final int COMPRESSION = 8 << 3;
    private static final int UNCOMPRESSED_SIZE = 9 << 3;
    private static final int NUM_MESSAGES = 11 << 3;
    private static final int MAX_OWN_FIELDS_BYTES = 16;

    private final byte[] brokerMetadata;
    private final byte[] commonMetadata;
    private final CompressionType compression;
    private final byte[] plain;

    /** Where each message begins, and where the last ends. */
    private final int[] starts;

    private final Slicing slicing;

    /**
     * Returns null if the batch is damaged or too large.
     *
     * @param maxPayloadBytes a client discards and acknowledges a part that is larger
     */
    public static @Nullable SlicedBatch open(ByteBuf stored, HashRange stamp, int maxPayloadBytes) {
        try {
            SlicedBatch batch = new SlicedBatch(stored.duplicate(), stamp);
            boolean fits = batch.plain.length <= maxPayloadBytes
                    || IntStream.rangeClosed(0, PartId.KEYLESS)
                            .allMatch(part -> batch.encode(batch.slicing.indexesOf(part)).length <= maxPayloadBytes);
            return fits ? batch : null;
        } catch (RuntimeException damaged) {
            return null;
        }
    }

    /** Whether what a batch claims of its size is possible, and within the limits. */
    public static boolean isPlausible(MessageMetadata metadata, int storedBytes) {
        int bytes = metadata.getCompression() == CompressionType.NONE ? storedBytes : metadata.getUncompressedSize();
        int messages = metadata.getNumMessagesInBatch();
        return bytes <= MAX_BYTES
                && 0 < messages
                && messages <= Math.min(PartId.MAX_MESSAGES, bytes / BatchCursor.SIZE_BYTES);
    }

    private SlicedBatch(ByteBuf stored, HashRange stamp) {
        brokerMetadata = withoutIndex(Commands.parseBrokerEntryMetadataIfExist(stored));
        // A part gets a checksum of its own, which would vouch for damage.
        if (Commands.hasChecksum(stored) && Commands.readChecksum(stored) != checksum(stored.nioBuffer())) {
            throw new IllegalArgumentException("its checksum is wrong");
        }
        MessageMetadata metadata = StoredMessage.parse(ByteBufUtil.getBytes(stored.readSlice(stored.readInt())));
        if (!isPlausible(metadata, stored.readableBytes())) {
            throw new IllegalArgumentException("its size is impossible");
        }
        compression = metadata.getCompression();
        plain = Payloads.uncompress(metadata, ByteBufUtil.getBytes(stored));
        starts = new int[metadata.getNumMessagesInBatch() + 1];
        slicing = slice(plain, stamp, starts);
        metadata.clearPartitionKey()
                .clearPartitionKeyB64Encoded()
                .clearOrderingKey()
                .clearCompression()
                .clearUncompressedSize()
                .clearNumMessagesInBatch();
        // On Pulsar 4, a message that was parsed keeps its size when fields are cleared.
        commonMetadata = new MessageMetadata().copyFrom(metadata).toByteArray();
    }

    /** Goes through a batch's payload, and notes where each message after the first begins. */
    static Slicing slice(byte[] plain, HashRange stamp, int[] starts) {
        char[] hashes = new char[starts.length - 1];
        BatchCursor message = new BatchCursor(plain);
        for (int index = 0; index < hashes.length; index++) {
            message.next();
            starts[index + 1] = message.valueEnd();
            int hash = Ranges.routed(KeyHash.routed(message.keyHash() & HashRange.MAX_HASH), stamp);
            // A false stamp keeps even a message without a key from the owner of hash 1.
            hashes[index] = (char) (message.hasAnyKey() || hash != KeyHash.routed(0) ? hash : Slicing.NO_KEY);
        }
        return new Slicing(hashes);
    }

    /** A client works a message's index out from its place in the batch, so in a part it would be wrong. */
    private static byte[] withoutIndex(@Nullable BrokerEntryMetadata stored) {
        if (stored == null || !stored.hasBrokerTimestamp()) {
            return new byte[0];
        }
        byte[] fields = new BrokerEntryMetadata()
                .setBrokerTimestamp(stored.getBrokerTimestamp())
                .toByteArray();
        return ByteBuffer.allocate(Short.BYTES + Integer.BYTES + fields.length)
                .putShort(Commands.magicBrokerEntryMetadata)
                .putInt(fields.length)
                .put(fields)
                .array();
    }

    @Override
    public Slicing slicing() {
        return slicing;
    }

    @Override
    public int wholeHash(int index) {
        BatchCursor message = new BatchCursor(plain, starts[index]);
        message.next();
        return message.keyHash();
    }

    @Override
    public long heldBytes() {
        return plain.length + commonMetadata.length + 10L * starts.length + 512;
    }

    @Override
    public byte[] encode(int[] indexes) {
        int plainBytes = 0;
        for (int index : indexes) {
            plainBytes += starts[index + 1] - starts[index];
        }
        byte[] packed = compressIfSmaller(indexes, plainBytes);
        ByteBuffer own = ByteBuffer.allocate(MAX_OWN_FIELDS_BYTES);
        if (packed != null) {
            putField(own, COMPRESSION, compression.getValue());
        }
        putField(own, UNCOMPRESSED_SIZE, plainBytes);
        putField(own, NUM_MESSAGES, indexes.length);
        int metadataBytes = commonMetadata.length + own.position();
        int checkedAt = brokerMetadata.length + Short.BYTES + Integer.BYTES;
        ByteBuffer entry = ByteBuffer.allocate(
                checkedAt + Integer.BYTES + metadataBytes + (packed == null ? plainBytes : packed.length));
        entry.put(brokerMetadata)
                .putShort(Commands.magicCrc32c)
                .putInt(0)
                .putInt(metadataBytes)
                .put(commonMetadata)
                .put(own.flip());
        if (packed == null) {
            copy(indexes, entry.array(), entry.position());
        } else {
            entry.put(packed);
        }
        return entry.putInt(checkedAt - Integer.BYTES, checksum(entry.position(checkedAt)))
                .array();
    }

    private void copy(int[] indexes, byte[] to, int from) {
        int at = from;
        for (int index : indexes) {
            int bytes = starts[index + 1] - starts[index];
            System.arraycopy(plain, starts[index], to, at, bytes);
            at += bytes;
        }
    }

    /** In the producer's own codec, which its consumers are known to have. Returns null if it would gain nothing. */
    private byte @Nullable [] compressIfSmaller(int[] indexes, int plainBytes) {
        if (compression == CompressionType.NONE || plainBytes < MIN_COMPRESSED_BYTES) {
            return null;
        }
        byte[] messages = new byte[plainBytes];
        copy(indexes, messages, 0);
        ByteBuf packed =
                CompressionCodecProvider.getCompressionCodec(compression).encode(Unpooled.wrappedBuffer(messages));
        try {
            return packed.readableBytes() < messages.length ? ByteBufUtil.getBytes(packed) : null;
        } finally {
            packed.release();
        }
    }

    private static void putField(ByteBuffer out, int tag, int value) {
        out.put((byte) tag);
        int rest = value;
        for (; rest >= 0x80; rest >>>= 7) {
            out.put((byte) (rest | 0x80));
        }
        out.put((byte) rest);
    }

    private static int checksum(ByteBuffer bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        return (int) checksum.getValue();
    }
}
