package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.internal.slots.Digest;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.TreeMap;
import org.apache.commons.lang3.function.Failable;
import org.jspecify.annotations.Nullable;

/** Digests contents. Every field but the last has its length before it, so no two give the same input. For one thread. */
final class Digester {
    private static final int LOW_BITS = 7;
    private static final int MORE = 1 << LOW_BITS;
    private static final int LONGEST_NUMBER_BYTES = 10;

    private final MessageDigest sha256 = Failable.get(() -> MessageDigest.getInstance("SHA-256"));

    /** Gathers the small fields, and tightly: for a small message, each call and each block of input counts. */
    private final byte[] fields = new byte[512];

    private int length;

    Digest of(Content content) {
        put(content.eventMillis());
        put(content.key());
        put(content.properties().size());
        if (!content.properties().isEmpty()) {
            new TreeMap<>(content.properties()).forEach((name, value) -> {
                put(name);
                put(value);
            });
        }
        flush();
        ByteBuffer digest = ByteBuffer.wrap(sha256.digest(content.data()));
        return new Digest(digest.getLong(), digest.getLong(), digest.getLong(), digest.getLong());
    }

    private void put(@Nullable String text) {
        put(text == null ? 0 : text.length() + 1L);
        for (int i = 0; text != null && i < text.length(); i++) {
            put(text.charAt(i));
        }
    }

    /** As a varint. */
    private void put(long number) {
        if (length > fields.length - LONGEST_NUMBER_BYTES) {
            flush();
        }
        long rest = number;
        for (; rest >>> LOW_BITS != 0; rest >>>= LOW_BITS) {
            fields[length++] = (byte) (rest | MORE);
        }
        fields[length++] = (byte) rest;
    }

    private void flush() {
        sha256.update(fields, 0, length);
        length = 0;
    }
}
