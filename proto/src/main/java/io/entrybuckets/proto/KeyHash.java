package io.entrybuckets.proto;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.pulsar.common.util.Murmur3_32Hash;
import org.jspecify.annotations.Nullable;

/** Places a message on the bucket ring exactly where Pulsar's producer does. */
public final class KeyHash {
    private KeyHash() {}

    /**
     * Returns a message's bucket hash: that of its ordering key, else that of its key, else 0.
     *
     * @param key the key as the message carries it, so a binary key in its Base64 form
     */
    public static int of(byte @Nullable [] orderingKey, @Nullable String key) {
        if (orderingKey != null) {
            return Murmur3_32Hash.getInstance().makeHash(orderingKey) & HashRange.MAX_HASH;
        }
        return key == null ? 0 : of(key);
    }

    /** Returns the bucket hash of a message with this key and no ordering key. */
    public static int of(String key) {
        return of(key.getBytes(UTF_8), null);
    }

    /** Returns the hash that decides who gets a message. Pulsar reserves 0 for "not set", so 0 routes as 1. */
    public static int routed(int hash) {
        return Math.max(hash, 1);
    }
}
