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

/** The state of every slot that a reader knows. */
final class SlotStates {
    /** The states of one writer's slot, by epoch. */
    private final Map<Place, NavigableMap<Long, SlotState>> places = new HashMap<>();

    private final List<SlotState> waiting = new ArrayList<>();

    private int provenCount;

    record Place(String writer, int index) {
        Place(WriterSlot slot) {
            this(slot.writer(), slot.index());
        }
    }

    /** The last state that was asked for at each index, since a topic mostly has few writers. */
    private final @Nullable SlotState[] recent = new SlotState[Limits.SLOTS];

    SlotState get(WriterSlot slot) {
        SlotState state = recent[slot.index()];
        if (state == null || !state.slot.equals(slot)) {
            state = places.computeIfAbsent(new Place(slot), any -> new TreeMap<>())
                    .computeIfAbsent(slot.epoch(), any -> new SlotState(slot));
            recent[slot.index()] = state;
        }
        return state;
    }

    @Nullable
    SlotState find(WriterSlot slot) {
        NavigableMap<Long, SlotState> epochs = places.get(new Place(slot));
        return epochs == null ? null : epochs.get(slot.epoch());
    }

    /** The same slot in the earlier runs of a slot's writer. */
    Collection<SlotState> earlierThan(SlotState state) {
        return requireNonNull(places.get(new Place(state.slot)))
                .headMap(state.slot.epoch(), false)
                .values();
    }

    Stream<SlotState> all() {
        return places.values().stream().flatMap(epochs -> epochs.values().stream());
    }

    /** Every slot that has a ballot or is unproven, and perhaps some others. */
    List<SlotState> waiting() {
        return waiting;
    }

    void list(SlotState state) {
        if (!state.listed) {
            state.listed = true;
            waiting.add(state);
        }
    }

    void prove(SlotState state) {
        if (!state.proven) {
            state.proven = true;
            provenCount++;
            state.headway.forEach(headway -> headway.origin.unprovenSlots--);
        }
    }

    /** Takes the slots that wait for nothing off the list, and forgets those of them that nobody vouched for. */
    void tidy() {
        for (SlotState state : waiting) {
            state.listed = !state.ballots.isEmpty() || (!state.proven && state.isExpected());
            if (!state.listed && !state.proven) {
                state.headway.forEach(headway -> headway.origin.unprovenSlots--);
                remove(state);
            }
        }
        waiting.removeIf(state -> !state.listed);
    }

    /** Forgets the longest idle slots beyond a limit. If one goes on after all, it does so with a gap. */
    void keepAtMost(int positions) {
        if (provenCount <= positions) {
            return;
        }
        List<SlotState> idle = all().filter(
                        state -> state.proven && !state.listed && state.unreceivedOffset == state.nextOffset)
                .sorted(Comparator.<SlotState>comparingLong(state -> state.movedAtMillis)
                        .thenComparingLong(state -> state.slot.epoch()))
                .limit(provenCount - positions)
                .toList();
        provenCount -= idle.size();
        idle.forEach(this::remove);
    }

    private void remove(SlotState state) {
        state.clearMemo();
        recent[state.slot.index()] = null;
        places.computeIfPresent(new Place(state.slot), (place, epochs) -> {
            epochs.remove(state.slot.epoch());
            return epochs.isEmpty() ? null : epochs;
        });
    }
}
