package io.entrybuckets.testkit;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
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
     * For each other consumer that had the key, one past the last sequence it handled. The holder's is {@link
     * #expected}, so a key that stays put touches no memory but this object: benchmarks pay for every cache miss here.
     */
    private @Nullable Map<Checker.Tally, Integer> others;

    /** Deliveries behind the holder's, by a consumer that may be taking over from it or may be running beside it. */
    private int behind;

    /** Deliveries that were made while another consumer had the key. */
    int clashes;

    /** Judges a delivery's order. Call it before {@link #markDelivered}. */
    Step advance(Checker.Tally consumer, int sequence) {
        Step step;
        if (sequence == expected) {
            step = Step.NEXT;
        } else if (sequence > 0 && sequence == nextOf(consumer)) {
            step = Step.OVERLAP;
        } else {
            step = sequence > expected ? Step.FORWARD_JUMP : Step.REWIND;
        }
        // A straggler must not make the next delivery of the consumer that overtook it look like a jump.
        if (step == Step.OVERLAP && sequence < expected) {
            remember(consumer, sequence + 1);
            // Once it has caught up, the key may go on with either.
            behind = sequence + 1 == expected ? 0 : behind + 1;
            return step;
        }
        if (step == Step.OVERLAP) {
            // After a handover it would have gone on from where the holder is, or from before.
            clashes++;
        } else if (step == Step.NEXT && holder == consumer) {
            clashes += behind;
        }
        behind = 0;
        if (holder != consumer) {
            if (holder != null) {
                remember(holder, expected);
            }
            holder = consumer;
        }
        expected = sequence + 1;
        return step;
    }

    /** One past the last sequence that this consumer handled, or 0. */
    int nextOf(Checker.Tally consumer) {
        if (consumer == holder) {
            return expected;
        }
        return others == null ? 0 : others.getOrDefault(consumer, 0);
    }

    private void remember(Checker.Tally consumer, int next) {
        others = others == null ? new HashMap<>() : others;
        others.put(consumer, next);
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
