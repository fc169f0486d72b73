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
 * @param reorderings times a key jumped forward, past a message that should have come first
 * @param examples the first few faults, in words
 */
public record Verdict(
        long published,
        long firstDeliveries,
        long repeats,
        long rewinds,
        long overlaps,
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
        return "%,d published, %,d missing, %,d reorderings, %,d repeats (%,d rewinds, %,d overlaps)%s"
                .formatted(
                        published,
                        missing(),
                        reorderings,
                        repeats,
                        rewinds,
                        overlaps,
                        examples.isEmpty() ? "" : "; " + String.join("; ", examples));
    }
}
