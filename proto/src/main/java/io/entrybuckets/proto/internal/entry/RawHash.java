package io.entrybuckets.proto.internal.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** All 32 bits of the hash that Pulsar routes keys by. Pulsar 4 has no call for them. */
public final class RawHash {
    private RawHash() {}

    public static int of(String key) {
        return Hashing.murmur3_32_fixed().hashString(key, UTF_8).asInt();
    }

    public static int of(byte[] orderingKey) {
        return of(orderingKey, 0, orderingKey.length);
    }

    /** Returns that of the ordering key in an entry's own metadata, else of its key, else 0. */
    public static int of(MessageMetadata entry) {
        return entry.hasOrderingKey()
                ? of(entry.getOrderingKey())
                : entry.hasPartitionKey() ? of(entry.getPartitionKey()) : 0;
    }

    public static int of(byte[] bytes, int start, int length) {
        return Hashing.murmur3_32_fixed().hashBytes(bytes, start, length).asInt();
    }

    /** Returns a key's place on the ring that a scalable topic's segments divide. */
    public static int amongSegments(String key) {
        return of(key) >>> Short.SIZE;
    }
}
