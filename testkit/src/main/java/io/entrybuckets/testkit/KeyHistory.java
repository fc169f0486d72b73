package io.entrybuckets.testkit;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The deliveries of one key, reduced to a few numbers. Its own monitor guards it. */
final class KeyHistory {
    enum Step {
        /** The message after the one before, by whichever consumer. */
        NEXT,
        REWIND,
        OVERLAP,
        FORWARD_JUMP
    }

    int published;

    /** What would follow the latest delivery. It falls back on a rewind. */
    int expected;

    /** One past the highest sequence delivered. */
    private int frontier;

    /** The sequences below the frontier that were jumped over and have not come since. */
    private @Nullable BitSet skipped;

    /** The consumer that set {@link #expected}. */
    Checker.@Nullable Tally holder;

    /**
     * Judges a delivery's order. Call it before {@link #markDelivered}.
     *
     * @param resumesOwnRun whether it follows the last message of this key that the same consumer handled
     */
    Step advance(Checker.Tally consumer, int sequence, boolean resumesOwnRun) {
        Step step;
        if (sequence == expected) {
            step = Step.NEXT;
        } else if (resumesOwnRun) {
            step = Step.OVERLAP;
        } else {
            step = sequence > expected ? Step.FORWARD_JUMP : Step.REWIND;
        }
        // A straggler must not make the next delivery of the consumer that overtook it look like a jump.
        if (step != Step.OVERLAP || sequence > expected) {
            expected = sequence + 1;
            holder = consumer;
        }
        return step;
    }

    /** Returns whether this is the message's first delivery. */
    boolean markDelivered(int sequence) {
        if (sequence >= frontier) {
            if (sequence > frontier) {
                skipped = skipped == null ? new BitSet() : skipped;
                skipped.set(frontier, sequence);
            }
            frontier = sequence + 1;
            return true;
        }
        if (skipped == null || !skipped.get(sequence)) {
            return false;
        }
        skipped.clear(sequence);
        return true;
    }

    /** The lowest sequence that was not delivered; {@link #published} if all were. */
    int firstMissing() {
        return skipped == null || skipped.isEmpty() ? frontier : skipped.nextSetBit(0);
    }
}
