package io.entrybuckets.broker.internal.lanes;

/**
 * Whether this broker still owns the segment. Its successor fences the cursor, so a write that succeeds proves that it did
 * when the write began.
 */
public interface Proof {
    /** Whether there is a recent proof, or nothing is unacknowledged. Entries go out only then. */
    boolean isFresh(long nowMillis);

    /** Asks for a proof from now on, and returns a ticket for it. */
    long request();

    boolean isGiven(long ticket);
}
