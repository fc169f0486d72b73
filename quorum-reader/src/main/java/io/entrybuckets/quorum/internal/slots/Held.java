package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.internal.merge.Vote;

/** A copy that waits for a quorum. */
record Held(Origin origin, Copy copy, Trail.Stretch stretch, long readAtMillis) implements Vote {
    @Override
    public String source() {
        return origin.name();
    }

    @Override
    public Digest equivalence() {
        return copy.digest();
    }
}
