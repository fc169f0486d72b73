package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Holds a hash in a child segment until every ancestor is done with it.
 *
 * <p>A member learns what is done from each ancestor's own dispatcher, and claims only what is. So the gate needs no
 * word between brokers, and a coordinator that is wrong cannot open it. A pruned ancestor is done; silence is not.
 */
final class Gate {
    private final SortedMap<Long, Ranges> finished = new TreeMap<>();

    void learn(long segmentId, Ranges ranges) {
        finished.put(segmentId, ranges);
    }

    /** After a seek, what was done may not be any more. */
    void forgetAll() {
        finished.clear();
    }

    void forgetPruned(Layout layout) {
        finished.keySet().retainAll(layout.segments().keySet());
    }

    /** Returns the part of some ranges that may be claimed, and adds the ancestors that hold up the rest. */
    Ranges open(Layout layout, long segmentId, Ranges ranges, Set<Long> awaited) {
        Ranges open = ranges;
        for (long ancestor : layout.ancestors(segmentId)) {
            Ranges done = finished.getOrDefault(ancestor, Ranges.NONE);
            if (!done.covers(ranges)) {
                awaited.add(ancestor);
                open = open.intersect(done);
            }
        }
        return open;
    }

    Set<Long> whollyFinished() {
        Set<Long> segments = new TreeSet<>(finished.keySet());
        segments.removeIf(id -> !requireNonNull(finished.get(id)).isAll());
        return segments;
    }
}
