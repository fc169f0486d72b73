package io.entrybuckets.testkit;

import java.time.Duration;

/**
 * When a {@link Worker} acknowledges what it has handled: as soon as any of the three says so.
 *
 * @param messages after this many
 * @param intervalNanos this long after the last acknowledgement
 * @param whenIdle when a receive comes back empty
 */
public record AckPolicy(long messages, long intervalNanos, boolean whenIdle) {
    private static final long UNLIMITED = Long.MAX_VALUE;

    public static final AckPolicy EACH = everyMessages(1);
    public static final AckPolicy ON_CLOSE = new AckPolicy(UNLIMITED, UNLIMITED, false);

    /** After so many messages, and when no more are coming. */
    public static AckPolicy everyMessages(int count) {
        return new AckPolicy(count, UNLIMITED, true);
    }

    /** By the clock alone, like an application that checkpoints. */
    public static AckPolicy every(Duration interval) {
        return new AckPolicy(UNLIMITED, interval.toNanos(), false);
    }

    boolean isDue(long unacknowledged, long lastAckNanos, boolean idle) {
        return unacknowledged >= messages
                || (idle && whenIdle)
                || (intervalNanos != UNLIMITED && System.nanoTime() - lastAckNanos >= intervalNanos);
    }
}
