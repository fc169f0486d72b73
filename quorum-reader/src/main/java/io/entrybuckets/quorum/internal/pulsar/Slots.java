package io.entrybuckets.quorum.internal.pulsar;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.quorum.internal.slots.Limits;
import org.apache.pulsar.common.scalable.ScalableTopicHashing;
import org.jspecify.annotations.Nullable;

/**
 * Maps keys to slots, and slots to the keys that Pulsar sees.
 *
 * <p>Pulsar keeps order only within a key: buckets are batched apart, and segments are read apart. So every message of
 * a slot travels under one key, and no cluster can reorder a slot, however it batches, buckets or splits.
 */
final class Slots {
    private static final int SLOT_BITS = Integer.numberOfTrailingZeros(Limits.SLOTS);
    private static final int SHIFT = Short.SIZE - SLOT_BITS;
    private static final String[] ROUTING_KEYS = findRoutingKeys();

    private Slots() {}

    /** A slot is an equal share of the ring that segments divide. */
    static int of(@Nullable String key) {
        return key == null ? 0 : ScalableTopicHashing.segmentHash(murmur(key)) >> SHIFT;
    }

    static String routingKey(int slot) {
        return ROUTING_KEYS[slot];
    }

    /**
     * So few keys would load segments and buckets unevenly if they fell by chance. Each of these lies in its own slot,
     * and neighbouring slots lie far apart on the ring that buckets divide.
     */
    private static String[] findRoutingKeys() {
        String[] keys = new String[Limits.SLOTS];
        for (int number = 0, found = 0; found < keys.length; number++) {
            String key = "quorum-" + number;
            int slot = of(key);
            int bucketShare = ScalableTopicHashing.entryBucketHash(murmur(key)) >> SHIFT;
            if (keys[slot] == null && bucketShare == Integer.reverse(slot) >>> (Integer.SIZE - SLOT_BITS)) {
                keys[slot] = key;
                found++;
            }
        }
        return keys;
    }

    private static int murmur(String key) {
        return ScalableTopicHashing.murmur(key.getBytes(UTF_8));
    }
}
