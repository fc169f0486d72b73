package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** Tells from an entry's metadata alone which hashes it may hold. Dispatcher and client must agree on this. */
public final class Stamps {
    private static final HashRange ANY = new HashRange(KeyHash.routed(0), HashRange.MAX_HASH);

    private Stamps() {}

    /** Returns the stamp; without a valid one, a single message's key hash, or the whole ring for a batch. */
    public static HashRange of(MessageMetadata entry) {
        if (entry.hasEntryHashMin() && entry.hasEntryHashMax()) {
            int min = entry.getEntryHashMin();
            int max = entry.getEntryHashMax();
            if (0 <= min && min <= max && max <= HashRange.MAX_HASH) {
                return new HashRange(KeyHash.routed(min), KeyHash.routed(max));
            }
        }
        if (entry.hasNumMessagesInBatch()) {
            return ANY;
        }
        int hash = KeyHash.routed(KeyHash.of(
                entry.hasOrderingKey() ? entry.getOrderingKey() : null,
                entry.hasPartitionKey() ? entry.getPartitionKey() : null));
        return new HashRange(hash, hash);
    }
}
