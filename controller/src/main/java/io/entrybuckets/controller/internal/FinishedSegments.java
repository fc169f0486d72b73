package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.wire.GroupReport;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Tells from the members' reports which sealed segments have no backlog left.
 *
 * <p>One "unfinished" outweighs any number of "finished", which may date from before a seek. While nobody mentions a
 * segment, the last verdict stands. Only segments of the layout are tracked, so reports cannot grow the state.
 */
final class FinishedSegments {
    /** The members whose latest report says each thing about one segment. */
    private record Witnesses(Set<Long> finished, Set<Long> unfinished) {}

    private final Map<Long, Witnesses> witnesses = new TreeMap<>();
    private final Set<Long> sealed = new TreeSet<>();
    private final Set<Long> finished = new TreeSet<>();

    Set<Long> ids() {
        return Collections.unmodifiableSet(finished);
    }

    void onLayout(Layout layout) {
        witnesses.keySet().retainAll(layout.segments().keySet());
        sealed.clear();
        for (Layout.Segment segment : layout.segments().values()) {
            // Active segments too: a member may learn of a seal before the coordinator does.
            witnesses.putIfAbsent(segment.id(), new Witnesses(new HashSet<>(), new HashSet<>()));
            if (segment.sealed()) {
                sealed.add(segment.id());
            }
        }
        finished.retainAll(sealed);
        judge();
    }

    /** Returns whether a verdict changed. */
    boolean onReport(long memberId, GroupReport report) {
        boolean news = false;
        for (Map.Entry<Long, Witnesses> segment : witnesses.entrySet()) {
            news |= note(
                    segment.getValue().finished(), memberId, report.finished().contains(segment.getKey()));
            news |= note(
                    segment.getValue().unfinished(),
                    memberId,
                    report.unfinished().contains(segment.getKey()));
        }
        return news && judge();
    }

    void onLeft(long memberId) {
        for (Witnesses segment : witnesses.values()) {
            segment.finished().remove(memberId);
            segment.unfinished().remove(memberId);
        }
        judge();
    }

    private static boolean note(Set<Long> members, long memberId, boolean saysSo) {
        return saysSo ? members.add(memberId) : members.remove(memberId);
    }

    private boolean judge() {
        boolean changed = false;
        for (Map.Entry<Long, Witnesses> segment : witnesses.entrySet()) {
            if (!segment.getValue().unfinished().isEmpty()) {
                changed |= finished.remove(segment.getKey());
            } else if (!segment.getValue().finished().isEmpty() && sealed.contains(segment.getKey())) {
                changed |= finished.add(segment.getKey());
            }
        }
        return changed;
    }
}
