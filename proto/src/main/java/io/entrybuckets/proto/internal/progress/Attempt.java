package io.entrybuckets.proto.internal.progress;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;

/** A message that the application has failed on {@code count} times, and the hash that waits behind it. */
public record Attempt(int hash, Offset message, int count) {
    /** How many hashes a consumer lets wait at once in one segment. Each is a lane. */
    public static final int MAX_PER_SEGMENT = 64;

    public Attempt {
        if (hash < 0 || hash > HashRange.MAX_HASH || count < 1) {
            throw new IllegalArgumentException("Not an attempt: hash " + hash + ", count " + count);
        }
    }

    public Ranges ranges() {
        return Ranges.of(hash, hash);
    }
}
