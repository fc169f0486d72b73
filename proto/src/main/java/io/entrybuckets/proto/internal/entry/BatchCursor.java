package io.entrybuckets.proto.internal.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the messages in a batch's uncompressed payload, and allocates nothing.
 *
 * <p>Each is the size of its metadata, a {@code SingleMessageMetadata}, and its value. Pulsar's parser for that
 * checks its buffer at every byte, which made it the largest cost of a consumer. So this one reads the few fields
 * that say where things are, and passes over the rest. The fuzzer holds it to the same answers as Pulsar's.
 */
public final class BatchCursor {
    /** Each message starts with the size of its metadata, in so many bytes. */
    public static final int SIZE_BYTES = Integer.BYTES;

    /** The {@link #keyStart} of a message without a key. */
    public static final int NO_KEY = -1;

    // Protobuf's wire types.
    private static final int TYPE_BITS = 3;
    private static final int VARINT = 0;
    private static final int FIXED_64 = 1;
    private static final int BYTES = 2;
    private static final int FIXED_32 = 5;

    // The fields, by their tags.
    private static final int PARTITION_KEY = 2 << TYPE_BITS | BYTES;
    private static final int PAYLOAD_SIZE = 3 << TYPE_BITS | VARINT;
    private static final int COMPACTED_OUT = 4 << TYPE_BITS | VARINT;
    private static final int ORDERING_KEY = 7 << TYPE_BITS | BYTES;
    private static final int NULL_VALUE = 9 << TYPE_BITS | VARINT;

    private final byte[] batch;
    private final ByteBuffer sizes;
    private int at;
    private int metadataStart;
    private int valueStart;
    private int keyStart;
    private int keyLength;
    private int orderingKeyStart;
    private int orderingKeyLength;
    private boolean nullValue;
    private boolean compactedOut;

    /** Starts before the first message. */
    public BatchCursor(byte[] batch) {
        this(batch, 0);
    }

    /** Starts before the message that begins at a byte. */
    public BatchCursor(byte[] batch, int from) {
        at = from;
        this.batch = batch;
        sizes = ByteBuffer.wrap(batch);
    }

    /** Moves to the next message, and throws an {@link IllegalArgumentException} if there is no whole one. */
    public void next() {
        int sizeAt = at;
        metadataStart = endOf(SIZE_BYTES, batch.length);
        at = metadataStart;
        valueStart = endOf(sizes.getInt(sizeAt), batch.length);
        keyStart = NO_KEY;
        orderingKeyStart = NO_KEY;
        nullValue = false;
        compactedOut = false;
        int valueLength = -1;
        while (at < valueStart) {
            int tag = (int) varint();
            switch (tag) {
                case PARTITION_KEY -> {
                    keyLength = (int) varint();
                    keyStart = at;
                    at = endOf(keyLength, valueStart);
                }
                case PAYLOAD_SIZE -> valueLength = (int) varint();
                case COMPACTED_OUT -> compactedOut = varint() != 0;
                case NULL_VALUE -> nullValue = varint() != 0;
                case ORDERING_KEY -> {
                    orderingKeyLength = (int) varint();
                    orderingKeyStart = at;
                    at = endOf(orderingKeyLength, valueStart);
                }
                default -> skipField(tag);
            }
        }
        at = endOf(valueLength, batch.length);
    }

    public int metadataStart() {
        return metadataStart;
    }

    /** The metadata ends here. */
    public int valueStart() {
        return valueStart;
    }

    public int valueEnd() {
        return at;
    }

    public int keyStart() {
        return keyStart;
    }

    public int keyLength() {
        return keyLength;
    }

    public @Nullable String key() {
        return keyAt(batch, keyStart, keyLength);
    }

    /** Returns the key whose place a cursor has found earlier. */
    public static @Nullable String keyAt(byte[] batch, int keyStart, int keyLength) {
        return keyStart == NO_KEY ? null : new String(batch, keyStart, keyLength, UTF_8);
    }

    public boolean hasOrderingKey() {
        return orderingKeyStart != NO_KEY;
    }

    public boolean hasAnyKey() {
        return hasOrderingKey() || keyStart != NO_KEY;
    }

    /** Returns all 32 bits of the hash of its ordering key, else of its key, else 0. */
    public int keyHash() {
        if (hasOrderingKey()) {
            return RawHash.of(batch, orderingKeyStart, orderingKeyLength);
        }
        return keyStart == NO_KEY ? 0 : RawHash.of(batch, keyStart, keyLength);
    }

    public boolean isNullValue() {
        return nullValue;
    }

    public boolean isCompactedOut() {
        return compactedOut;
    }

    private void skipField(int tag) {
        int length = switch (tag & ((1 << TYPE_BITS) - 1)) {
            case VARINT -> {
                varint();
                yield 0;
            }
            case FIXED_64 -> Long.BYTES;
            case BYTES -> (int) varint();
            case FIXED_32 -> Integer.BYTES;
            default -> throw malformed();
        };
        at = endOf(length, valueStart);
    }

    private long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE && at < valueStart; shift += 7) {
            byte part = batch[at++];
            value |= (part & 0x7fL) << shift;
            if (part >= 0) {
                return value;
            }
        }
        throw malformed();
    }

    private int endOf(int length, int limit) {
        if (length < 0 || length > limit - at) {
            throw malformed();
        }
        return at + length;
    }

    private IllegalArgumentException malformed() {
        return new IllegalArgumentException("its batch is malformed at byte " + at + " of " + batch.length);
    }
}
