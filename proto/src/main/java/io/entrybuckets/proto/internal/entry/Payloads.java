package io.entrybuckets.proto.internal.entry;

import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.apache.pulsar.common.api.proto.CompressionType;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/**
 * Uncompresses payloads. Pulsar's own codecs believe the size that an entry claims, and fill what is missing with whatever
 * their pooled buffer held before: in a broker, other tenants' messages.
 */
public final class Payloads {
    private static final ThreadLocal<Decompressor> ZSTD = ThreadLocal.withInitial(ZstdDecompressor::new);

    private Payloads() {}

    /** Returns the payload of an entry, or of all chunks of a message, as its producer had it. Throws if it is damaged. */
    public static byte[] uncompress(MessageMetadata metadata, byte[] payload) {
        if (metadata.getCompression() == CompressionType.NONE) {
            return payload;
        }
        byte[] plain = new byte[metadata.getUncompressedSize()];
        int size = switch (metadata.getCompression()) {
            case LZ4 -> fill(plain, payload, new Lz4Decompressor());
            case SNAPPY -> fill(plain, payload, new SnappyDecompressor());
            case ZSTD -> fill(plain, payload, ZSTD.get());
            default -> inflate(plain, payload);
        };
        if (size != plain.length) {
            throw new IllegalArgumentException("it claims " + plain.length + " bytes, and has " + size);
        }
        return plain;
    }

    private static int fill(byte[] plain, byte[] payload, Decompressor codec) {
        return codec.decompress(payload, 0, payload.length, plain, 0, plain.length);
    }

    private static int inflate(byte[] plain, byte[] payload) {
        Inflater inflater = new Inflater();
        try {
            inflater.setInput(payload);
            return inflater.inflate(plain);
        } catch (DataFormatException e) {
            throw new IllegalArgumentException("its payload is damaged: " + e.getMessage(), e);
        } finally {
            inflater.end();
        }
    }
}
