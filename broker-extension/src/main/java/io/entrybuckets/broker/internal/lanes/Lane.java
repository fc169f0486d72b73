package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Time;

/**
 * The state of a range of hashes.
 *
 * @param watermark everything before this is acknowledged
 * @param due the application may hold messages up to here, not counting what the lane's present run has sent
 * @param firstRun the owner's progress counts from this run on
 * @param revokeAtMillis when the owner loses the lane even if it has not acknowledged
 */
record Lane(Offset watermark, Offset due, long owner, long firstRun, long revokeAtMillis) {
    static final long NO_OWNER = 0;

    static Lane free(Offset watermark) {
        return new Lane(watermark, watermark, NO_OWNER, 0, Time.NEVER);
    }

    boolean isAcknowledged() {
        return !watermark.isBefore(due);
    }

    /** Whether its owner holds nothing of it, even of what a run has just sent. */
    boolean hasAcknowledged(Run run) {
        return isAcknowledged() && !watermark.isBefore(run.sent);
    }

    Lane grantedTo(long memberId, long run) {
        return new Lane(watermark, watermark, memberId, run, Time.NEVER);
    }

    Lane acknowledgedTo(Offset point) {
        return new Lane(watermark.max(point), due.max(point), owner, firstRun, revokeAtMillis);
    }

    Lane dueAt(Offset point) {
        return new Lane(watermark, watermark.max(point), owner, firstRun, revokeAtMillis);
    }

    Lane countingFrom(long run) {
        return new Lane(watermark, due, owner, Math.max(firstRun, run), revokeAtMillis);
    }

    Lane revokedAt(long millis) {
        return new Lane(watermark, due, owner, firstRun, millis);
    }
}
