package io.entrybuckets.quorum.internal.merge;

import io.entrybuckets.quorum.MergeEvent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/**
 * The last emitted elements, so that a source that lags is still held to them. Entries are numbered from the first
 * element that was ever emitted.
 */
final class History<E> {
    private final int capacity;
    private final long[] offsets;
    private final Object[] classes;
    private final int[] supporters;
    private final List<List<String>> rosters;
    private long count;
    private long forgottenUpToOffset;

    History(int capacity, long afterOffset) {
        this.capacity = capacity;
        int size = Integer.highestOneBit(2 * capacity - 1);
        offsets = new long[size];
        classes = new Object[size];
        supporters = new int[size];
        rosters = new ArrayList<>(Collections.nCopies(size, List.of()));
        forgottenUpToOffset = afterOffset;
    }

    /** The number that the next entry will have. */
    long count() {
        return count;
    }

    /** Adds an element, and the sources that agreed on it as bits of a roster. */
    void add(long offset, Object equivalence, List<String> roster, int mask) {
        if (count >= capacity) {
            forgottenUpToOffset = offsets[index(first())];
        }
        int index = index(count++);
        offsets[index] = offset;
        classes[index] = equivalence;
        supporters[index] = mask;
        rosters.set(index, roster);
    }

    /** Reports every way in which a source's next element is at odds with what was emitted. */
    void check(Voter<?, E> voter, long offset, Object equivalence, Queue<MergeEvent<E>> events) {
        if (offset <= voter.openedAfterOffset && offset <= forgottenUpToOffset) {
            return;
        }
        if (offset <= forgottenUpToOffset || voter.nextToCheck < first()) {
            if (!voter.unchecked) {
                events.add(new MergeEvent.Unchecked<>(voter.name, Math.min(offset, forgottenUpToOffset)));
            }
            voter.nextToCheck = Math.max(voter.nextToCheck, first());
        }
        voter.unchecked = offset <= forgottenUpToOffset;
        for (; voter.nextToCheck < count && offsetOf(voter.nextToCheck) < offset; voter.nextToCheck++) {
            events.add(new MergeEvent.Divergence<>(
                    offsetOf(voter.nextToCheck), List.of(supportersOf(voter.nextToCheck)), Set.of(voter.name)));
        }
        if (!voter.unchecked && count > 0 && offset <= offsetOf(count - 1)) {
            compare(voter, offset, equivalence, events);
        }
    }

    private void compare(Voter<?, E> voter, long offset, Object equivalence, Queue<MergeEvent<E>> events) {
        boolean expected = voter.nextToCheck < count && offsetOf(voter.nextToCheck) == offset;
        long entry = expected ? voter.nextToCheck++ : firstAtOrAbove(offset);
        if (offsetOf(entry) != offset) {
            events.add(new MergeEvent.Divergence<>(offset, List.of(Set.of(voter.name)), supportersOf(entry)));
        } else if (!classes[index(entry)].equals(equivalence)) {
            events.add(new MergeEvent.Divergence<>(offset, List.of(supportersOf(entry), Set.of(voter.name)), Set.of()));
        }
    }

    private long firstAtOrAbove(long offset) {
        long low = first();
        long high = count - 1;
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (offsetOf(middle) < offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private long first() {
        return Math.max(0, count - capacity);
    }

    private long offsetOf(long entry) {
        return offsets[index(entry)];
    }

    private Set<String> supportersOf(long entry) {
        return Names.of(rosters.get(index(entry)), supporters[index(entry)]);
    }

    private int index(long entry) {
        return (int) entry & (offsets.length - 1);
    }
}
