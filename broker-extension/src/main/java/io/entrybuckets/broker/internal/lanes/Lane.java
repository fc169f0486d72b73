package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Time;

/**
 * The state of a range of hashes. Only {@link Handovers} changes its phase.
 *
 * @param owner {@link StoredOwners#NOBODY} while it is free
 * @param firstRun the owner's progress counts from this run on
 * @param watermark everything before this is acknowledged
 * @param due the application may hold messages up to here, not counting what the lane's present run has sent
 * @param revokeAtMillis when the owner loses the lane even if it has not acknowledged
 */
record Lane(Phase phase, long owner, long firstRun, Mark watermark, Mark due, long revokeAtMillis) {
    enum Phase {
        /** Nobody owns it. */
        FREE,
        /** It has no run: its owner is not stored yet, is away or has paused it, or a retry or a transaction holds it. */
        WAITING,
        /** A run sends its entries. */
        FLOWING,
        /** Nothing more is sent, and its owner has yet to say how far the application got. */
        STOPPING,
        /** It is revoked, and waits for its owner to acknowledge that much. */
        DRAINING
    }

    Lane {
        boolean revoked = revokeAtMillis != Time.NEVER;
        boolean sound = switch (phase) {
            case FREE -> owner == StoredOwners.NOBODY && !revoked;
            case WAITING, FLOWING -> owner != StoredOwners.NOBODY && !revoked;
            case STOPPING -> owner != StoredOwners.NOBODY;
            case DRAINING -> owner != StoredOwners.NOBODY && revoked;
        };
        if (!sound || due.isBefore(watermark)) {
            throw new IllegalStateException("A lane of " + owner + " is " + phase + (revoked ? ", revoked" : "")
                    + ", acknowledged to " + watermark + " and due at " + due);
        }
    }

    static Lane free(Mark watermark) {
        return new Lane(Phase.FREE, StoredOwners.NOBODY, 0, watermark, watermark, Time.NEVER);
    }

    boolean is(Phase other) {
        return phase == other;
    }

    boolean isRevoked() {
        return revokeAtMillis != Time.NEVER;
    }

    boolean isAcknowledged() {
        return !watermark.isBefore(due);
    }

    /** Whether its owner holds nothing of it, even of what a run has just sent. */
    boolean hasAcknowledged(Run run) {
        return isAcknowledged() && !watermark.isBefore(run.sent);
    }

    Lane grantedTo(long holder, long run) {
        return new Lane(Phase.WAITING, holder, run, watermark, watermark, Time.NEVER);
    }

    Lane in(Phase next) {
        return in(next, revokeAtMillis);
    }

    Lane in(Phase next, long deadlineMillis) {
        return new Lane(next, owner, firstRun, watermark, due, deadlineMillis);
    }

    Lane acknowledgedTo(Mark point) {
        return new Lane(phase, owner, firstRun, watermark.max(point), due.max(point), revokeAtMillis);
    }

    Lane dueAt(Mark point) {
        return new Lane(phase, owner, firstRun, watermark, watermark.max(point), revokeAtMillis);
    }

    Lane rewoundTo(Mark point) {
        return new Lane(phase, owner, firstRun, watermark.min(point), due.min(point), revokeAtMillis);
    }

    Lane countingFrom(long run) {
        return new Lane(phase, owner, Math.max(firstRun, run), watermark, due, revokeAtMillis);
    }
}
