package io.entrybuckets.proto.internal;

import java.util.Comparator;

/**
 * Orders assignments, across coordinators too.
 *
 * @param anchor the segment that the coordinator ran on; it only rises, as older segments are pruned
 * @param term counts the coordinators that this anchor has had, from 1
 * @param revision counts one coordinator's decisions
 */
public record Epoch(long anchor, long term, long revision) implements Comparable<Epoch> {
    /** Below every epoch that a coordinator issues. */
    public static final Epoch NONE = new Epoch(0, 0, 0);

    private static final Comparator<Epoch> ORDER = Comparator.comparingLong(Epoch::anchor)
            .thenComparingLong(Epoch::term)
            .thenComparingLong(Epoch::revision);

    public boolean isAfter(Epoch other) {
        return compareTo(other) > 0;
    }

    @Override
    public int compareTo(Epoch other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return anchor + "." + term + "." + revision;
    }
}
