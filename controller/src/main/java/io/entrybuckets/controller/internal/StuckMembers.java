package io.entrybuckets.controller.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The members that have taken nothing for too long. They keep only the ranges in which they hold a message. */
final class StuckMembers {
    private final long afterMillis;

    /** For each of them, where it holds unacknowledged messages. */
    private final SortedMap<Long, SortedMap<Long, Ranges>> holding = new TreeMap<>();

    /** With {@code afterMillis} 0, nobody is ever set aside. */
    StuckMembers(long afterMillis) {
        this.afterMillis = afterMillis;
    }

    /** Returns whether the target must be made again. */
    boolean onReport(long memberId, @Nullable Stuck stuck) {
        if (stuck == null || afterMillis == 0 || stuck.millis() < afterMillis) {
            return holding.remove(memberId) != null;
        }
        return !stuck.unacknowledged().equals(holding.put(memberId, stuck.unacknowledged()));
    }

    /** Has the work shared among the other members, unless there are none, and leaves these what they must keep. */
    Target around(Set<Long> memberIds, Target before, Function<Set<Long>, Target> assign) {
        Set<Long> working = new TreeSet<>(memberIds);
        working.removeAll(holding.keySet());
        if (holding.isEmpty() || working.isEmpty()) {
            return assign.apply(memberIds);
        }
        Target shared = assign.apply(working).forMembers(memberIds);
        List<Target.Grant> kept = new ArrayList<>();
        before.rangesOf(holding.keySet())
                .forEach((memberId, segments) -> segments.forEach((segmentId, ranges) -> {
                    Ranges held = requireNonNull(holding.get(memberId)).getOrDefault(segmentId, Ranges.NONE);
                    if (shared.has(segmentId)) {
                        ranges.intersect(held)
                                .list()
                                .forEach(range -> kept.add(new Target.Grant(segmentId, range, memberId)));
                    }
                }));
        return shared.with(kept);
    }
}
