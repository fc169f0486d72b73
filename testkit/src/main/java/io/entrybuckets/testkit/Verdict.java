package io.entrybuckets.testkit;

import java.util.List;

/**
 * What a {@link Checker} has seen so far.
 *
 * @param published messages given to a producer
 * @param firstDeliveries messages that reached a handler
 * @param repeats deliveries of a message that had reached a handler before
 * @param rewinds times a key started again from an earlier message, which is how a redelivery may look
 * @param overlaps deliveries by which a consumer went on where it had left a key, although another had taken the key
 *     somewhere else since. A consumer that thaws does that, and so does an earlier owner that takes over from one
 *     that acknowledged nothing.
 * @param clashes the overlaps that no handover explains, since two consumers were going on with the key side by side
 * @param reorderings times a key jumped forward, past a message that should have come first
 * @param examples the first few faults, in words
 */
public record Verdict(
        long published,
        long firstDeliveries,
        long repeats,
        long rewinds,
        long overlaps,
        long clashes,
        long reorderings,
        List<String> examples) {

    /** Messages that no handler has seen. Once the consumers are done, they are lost. */
    public long missing() {
        return published - firstDeliveries;
    }

    /** What must hold through any fault: nothing lost, and nothing out of order. */
    public Verdict assertCompleteAndOrdered() {
        if (missing() != 0 || reorderings != 0) {
            throw new AssertionError("Messages were lost or reordered: " + this);
        }
        return this;
    }

    /** A consumer that is frozen may thaw with one message in hand. Nothing else lets two have a key at once. */
    public Verdict assertOneAtATime(int freezes) {
        if (clashes > freezes) {
            throw new AssertionError("Two consumers had a key at once, with " + freezes + " freezes: " + this);
        }
        return this;
    }

    /** What must hold through a graceful change: nothing repeated either. */
    public Verdict assertExactlyOnce() {
        assertCompleteAndOrdered();
        if (repeats != 0) {
            throw new AssertionError("Messages were repeated: " + this);
        }
        return this;
    }

    @Override
    public String toString() {
        return "%,d published, %,d missing, %,d reorderings, %,d repeats (%,d rewinds, %,d overlaps, %,d clashes)%s"
                .formatted(
                        published,
                        missing(),
                        reorderings,
                        repeats,
                        rewinds,
                        overlaps,
                        clashes,
                        examples.isEmpty() ? "" : "; " + String.join("; ", examples));
    }
}
