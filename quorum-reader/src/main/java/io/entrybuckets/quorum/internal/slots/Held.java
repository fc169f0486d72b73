package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.internal.merge.Vote;
import org.jspecify.annotations.Nullable;

/**
 * A copy's vote. The message itself is kept only from a vote that makes a quorum, so a cluster that is ahead costs the
 * same however large its messages are, and a forged one is never held.
 *
 * @param latestPublishMillis the highest of its own and of all that its cluster delivered before it in the slot
 */
record Held(
        Origin origin,
        Digest equivalence,
        long publishMillis,
        long latestPublishMillis,
        @Nullable Copy copy,
        Trail.Stretch stretch,
        long readAtMillis)
        implements Vote {

    /** A vote, with a ballot of its own. */
    static final int BYTES = 256;

    @Override
    public String source() {
        return origin.name();
    }

    /** Whether a {@link Look} found it, and the subscription has yet to deliver it. */
    boolean isOffTrail() {
        return stretch == origin.offTrail;
    }

    long bytes() {
        return BYTES + (copy == null ? 0 : copy.bytes());
    }
}
