package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.merge.Ballot;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * One reading of a cluster to its end, beside its subscription, for the slots that wait for it.
 *
 * <p>A subscription is as silent when its cluster has nothing as when that is down. And after a split it withholds the
 * children until the parent is acknowledged, which a copy that waits prevents. A look is held back by nothing: the copies
 * that it finds vote, and when it ends the cluster has shown that it lacks the others.
 */
final class Look {
    final long startedAtMillis;

    /** Whether it has cast a vote. */
    boolean wasOfUse;

    /** The offsets of which it has met no copy, as first to last: a range for each ballot, and for each hole. */
    private final Map<WriterSlot, NavigableMap<Long, Long>> unmet = new HashMap<>();

    /** For each writer's slot, the last ballot of its latest run that waits. */
    private final Map<SlotStates.Place, Last> lasts = new HashMap<>();

    /** Those of the same slots in which it has met a copy that could not be counted. */
    private final Set<SlotStates.Place> passedOver = new HashSet<>();

    private record Last(long epoch, long offset) {}

    Look(Collection<SlotState> states, long nowMillis) {
        startedAtMillis = nowMillis;
        for (SlotState state : states) {
            NavigableMap<Long, Long> ranges = new TreeMap<>();
            List<Ballot<Held>> ballots = state.ballots.stream().toList();
            long last = state.nextOffset - 1;
            for (Ballot<Held> ballot : ballots) {
                if (last + 1 < ballot.offset()) {
                    ranges.put(last + 1, ballot.offset() - 1);
                }
                last = ballot.offset();
                ranges.put(last, last);
            }
            unmet.put(state.slot, ranges);
            lasts.merge(
                    new SlotStates.Place(state.slot),
                    new Last(state.slot.epoch(), last),
                    (one, other) -> one.epoch > other.epoch ? one : other);
        }
    }

    /** Notes a copy, and returns whether it is, or comes before, one that waits. */
    boolean meet(WriterSlot slot, long offset) {
        NavigableMap<Long, Long> ranges = unmet.get(slot);
        if (ranges != null) {
            Map.Entry<Long, Long> range = ranges.floorEntry(offset);
            if (range != null && offset <= range.getValue()) {
                ranges.remove(range.getKey());
            }
        }
        Last last = lasts.get(new SlotStates.Place(slot));
        return last != null && (slot.epoch() < last.epoch || (slot.epoch() == last.epoch && offset <= last.offset));
    }

    void passOver(WriterSlot slot) {
        passedOver.add(new SlotStates.Place(slot));
    }

    /** Whether every copy that it has met in a writer's slot, in any run, was counted or is decided. */
    boolean hasCountedAll(WriterSlot slot) {
        return !passedOver.contains(new SlotStates.Place(slot));
    }

    /** Whether it searched for all of these offsets, and has met none. */
    boolean metNone(WriterSlot slot, long fromOffset, long toOffset) {
        NavigableMap<Long, Long> ranges = unmet.get(slot);
        if (ranges == null) {
            return false;
        }
        long from = fromOffset;
        for (var range = ranges.floorEntry(from);
                range != null && from <= range.getValue();
                range = ranges.floorEntry(from)) {
            if (toOffset <= range.getValue()) {
                return true;
            }
            from = range.getValue() + 1;
        }
        return false;
    }
}
