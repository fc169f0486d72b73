package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.internal.slots.Digest;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.TreeMap;

/** Digests contents. Every field has its length before it, so two contents never give the same input. For one thread. */
final class Digester {
    private static final int NO_KEY = -1;

    private final MessageDigest sha256;

    /** Gathers the small fields, since each call of the digest costs more than a few bytes do. */
    private final ByteBuffer fields = ByteBuffer.allocate(512);

    Digester() {
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException("Every Java platform has SHA-256", impossible);
        }
    }

    Digest of(Content content) {
        fields.putLong(content.eventMillis()).putInt(content.properties().size());
        if (content.key() == null) {
            fields.putInt(NO_KEY);
        } else {
            put(content.key());
        }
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

    private void put(String text) {
        room(Integer.BYTES).putInt(text.length());
        for (int i = 0; i < text.length(); i++) {
            room(Character.BYTES).putChar(text.charAt(i));
        }
    }

    private ByteBuffer room(int bytes) {
        if (fields.remaining() < bytes) {
            flush();
        }
        return fields;
    }

    private void flush() {
        sha256.update(fields.array(), 0, fields.position());
        fields.clear();
    }
}
