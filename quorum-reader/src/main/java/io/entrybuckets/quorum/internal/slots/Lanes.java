package io.entrybuckets.quorum.internal.slots;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.WriterSlot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All lanes of a reader. */
final class Lanes {
    /** The lanes of one writer's slot, by epoch. */
    private final Map<Place, NavigableMap<Long, Lane>> places = new HashMap<>();

    private final List<Lane> waiting = new ArrayList<>();

    private int provenCount;

    record Place(String writer, int index) {
        Place(WriterSlot slot) {
            this(slot.writer(), slot.index());
        }
    }

    /** The last lane that was asked for in each slot, since a topic mostly has few writers. */
    private final @Nullable Lane[] recent = new Lane[Limits.SLOTS];

    Lane get(WriterSlot slot) {
        Lane lane = recent[slot.index()];
        if (lane == null || !lane.slot.equals(slot)) {
            lane = places.computeIfAbsent(new Place(slot), any -> new TreeMap<>())
                    .computeIfAbsent(slot.epoch(), any -> new Lane(slot));
            recent[slot.index()] = lane;
        }
        return lane;
    }

    @Nullable
    Lane find(WriterSlot slot) {
        NavigableMap<Long, Lane> epochs = places.get(new Place(slot));
        return epochs == null ? null : epochs.get(slot.epoch());
    }

    /** The same slot in the earlier runs of a lane's writer. */
    Collection<Lane> earlierThan(Lane lane) {
        return requireNonNull(places.get(new Place(lane.slot)))
                .headMap(lane.slot.epoch(), false)
                .values();
    }

    Stream<Lane> all() {
        return places.values().stream().flatMap(epochs -> epochs.values().stream());
    }

    /** Every lane that has a ballot or is unproven, and perhaps some others. */
    List<Lane> waiting() {
        return waiting;
    }

    void list(Lane lane) {
        if (!lane.listed) {
            lane.listed = true;
            waiting.add(lane);
        }
    }

    void prove(Lane lane) {
        if (!lane.proven) {
            lane.proven = true;
            provenCount++;
            lane.progress.forEach(progress -> progress.origin.unprovenLanes--);
        }
    }

    /** Takes the lanes that wait for nothing off the list, and forgets those of them that nobody vouched for. */
    void tidy() {
        for (Lane lane : waiting) {
            lane.listed = !lane.ballots.isEmpty() || (!lane.proven && lane.isExpected());
            if (!lane.listed && !lane.proven) {
                lane.progress.forEach(progress -> progress.origin.unprovenLanes--);
                remove(lane);
            }
        }
        waiting.removeIf(lane -> !lane.listed);
    }

    /** Forgets the longest idle lanes beyond a limit. If one goes on after all, it does so with a gap. */
    void keepAtMost(int positions) {
        if (provenCount <= positions) {
            return;
        }
        List<Lane> idle = all().filter(lane -> lane.proven && !lane.listed && lane.unreceivedOffset == lane.nextOffset)
                .sorted(Comparator.<Lane>comparingLong(lane -> lane.movedAtMillis)
                        .thenComparingLong(lane -> lane.slot.epoch()))
                .limit(provenCount - positions)
                .toList();
        provenCount -= idle.size();
        idle.forEach(this::remove);
    }

    private void remove(Lane lane) {
        if (lane.memo != null) {
            lane.memo.clear();
        }
        recent[lane.slot.index()] = null;
        places.computeIfPresent(new Place(lane.slot), (place, epochs) -> {
            epochs.remove(lane.slot.epoch());
            return epochs.isEmpty() ? null : epochs;
        });
    }
}
