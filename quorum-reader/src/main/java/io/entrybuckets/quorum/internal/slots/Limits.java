package io.entrybuckets.quorum.internal.slots;

import java.util.Optional;

/**
 * A reader's limits, and how its memory is shared out: a half for the votes that wait for a quorum, in equal parts so
 * that a cluster can fill only its own; a quarter for what waits for the application; an eighth for the history; and
 * the rest for what is being read.
 *
 * @param giveUpMillis the silence after which a cluster counts as lacking a message
 * @param overtakenMillis a cluster also lacks it once it delivers, in that slot, one that was sent this much later,
 *     or once it is read to its end this much later
 */
public record Limits(long memoryBytes, long stallMillis, long giveUpMillis, long overtakenMillis) {
    /** The slots of one run of a writer. It is part of the stamp's and the checkpoint's format. */
    public static final int SLOTS = 64;

    /** The reader's time passes in steps of this, so a process that was suspended has waited for nothing. */
    public static final int TICK_MILLIS = 50;

    /** The slots whose position is kept: those of 1,024 runs of writers. The longest idle are forgotten. */
    static final int MAX_POSITIONS = 1_024 * SLOTS;

    private static final int MIN_UNPROVEN_SLOTS = 64 * SLOTS;
    private static final int STATE_BYTES = 1_024;

    /** Twice a writer's default send timeout, and as much again for the difference between the writers' clocks. */
    private static final long OVERTAKEN_MILLIS = 120_000;

    /** Unless the application says when to give up, silence never counts: a silent cluster may hold the deciding copy. */
    public static Limits of(long memoryBytes, long stallMillis, Optional<Long> giveUpMillis) {
        return new Limits(
                memoryBytes, stallMillis, giveUpMillis.orElse(Long.MAX_VALUE), giveUpMillis.orElse(OVERTAKEN_MILLIS));
    }

    long waitingBytes(int clusters) {
        return memoryBytes / 2 / clusters;
    }

    /** The time without a message after which a segment may have ended. */
    long quietMillis() {
        return giveUpMillis / 8;
    }

    long longestLookPauseMillis() {
        return overtakenMillis / 4;
    }

    long outboxBytes() {
        return memoryBytes / 4;
    }

    long historyBytes() {
        return memoryBytes / 8;
    }

    /** What is taken from a cluster at one time, unless a single message is larger. */
    public long batchBytes() {
        return Math.min(256 << 10, memoryBytes / 128);
    }

    /** The slots that one cluster may bring up before another vouches for them. */
    long unprovenSlots(int clusters) {
        return Math.max(MIN_UNPROVEN_SLOTS, waitingBytes(clusters) / 4 / STATE_BYTES);
    }
}
