package io.entrybuckets.broker.internal.lanes.history;

/** Why ranges were free for a new owner. */
public enum Cause {
    /** They had had no owner. */
    FIRST_OWNER,
    /** They were assigned elsewhere, and the owner acknowledged what it had. */
    REASSIGNED,
    /** The owner closed its consumer, or was refused. */
    LEFT,
    /** The owner's connection ended, and it did not come back in time. */
    DISCONNECTED,
    /** The owner was connected, and silent for a lease. */
    LEASE_LOST,
    /** The owner did not acknowledge within the revoke deadline. */
    REVOKE_DEADLINE
}
