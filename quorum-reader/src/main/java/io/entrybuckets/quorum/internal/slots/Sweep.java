package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.internal.merge.Ballot;
import io.entrybuckets.quorum.internal.merge.Names;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The work that can wait: it drops what can never be agreed, and reports what has waited too long. */
final class Sweep {
    private static final int SWEEPS_PER_STALL = 4;
    private static final long LONGEST_PAUSE_MILLIS = 5_000;

    private final Panel panel;
    private final SlotStates states;
    private final Outbox outbox;
    private final Count count;
    private final Memo.Allowance allowance;
    private long dueAtMillis;
    private long stallsDueAtMillis;

    Sweep(Panel panel, SlotStates states, Outbox outbox, Count count, Memo.Allowance allowance) {
        this.panel = panel;
        this.states = states;
        this.outbox = outbox;
        this.count = count;
        this.allowance = allowance;
    }

    void runIfDue() {
        if (panel.nowMillis < dueAtMillis) {
            return;
        }
        long stallMillis = panel.limits.stallMillis();
        dueAtMillis = panel.nowMillis + Math.min(stallMillis / SWEEPS_PER_STALL, LONGEST_PAUSE_MILLIS);
        states.waiting().forEach(this::dropHopeless);
        if (panel.nowMillis >= stallsDueAtMillis && reportStalls()) {
            stallsDueAtMillis = panel.nowMillis + stallMillis;
        }
        panel.origins.forEach(origin -> origin.reportedUnchecked = false);
        states.keepAtMost(Limits.MAX_POSITIONS);
        if (allowance.isLow()) {
            states.all().filter(state -> hasWaited(state, stallMillis)).forEach(SlotState::clearMemo);
        }
    }

    /**
     * Silence is no reason here, or an outage of the other clusters would drop all that one of them holds. And the slot
     * does not move: only a quorum can say that these offsets were ever written.
     */
    private void dropHopeless(SlotState state) {
        List<Ballot<Held>> hopeless = state.ballots.stream()
                .filter(ballot -> panel.ageMillis(state, ballot) >= panel.limits.stallMillis())
                .filter(ballot -> !panel.mayEverBeAgreed(state, ballot))
                .toList();
        if (!hopeless.isEmpty()) {
            long from = hopeless.get(0).offset();
            long to = hopeless.get(hopeless.size() - 1).offset();
            outbox.add(new QuorumEvent.Unconfirmed<>(state.slot, from, to, count.drop(state, hopeless)));
        }
    }

    private boolean reportStalls() {
        Map<Set<String>, List<SlotState>> byAwaited = new LinkedHashMap<>();
        states.waiting().stream()
                .filter(state -> !state.ballots.isEmpty() && hasWaited(state, panel.limits.stallMillis()))
                .sorted(Comparator.comparingLong(state -> state.movedAtMillis))
                .forEach(state -> byAwaited
                        .computeIfAbsent(panel.awaited(state, first(state)), any -> new ArrayList<>())
                        .add(state));
        byAwaited.forEach((silent, stalled) -> {
            stalled.forEach(state -> count.reportDispute(state, first(state)));
            Ballot<Held> first = first(stalled.get(0));
            Set<String> heldBy = Names.sorted(first.votes().stream().map(Held::source));
            outbox.add(new QuorumEvent.Stall<>(stalled.size(), stalled.get(0).slot, first.offset(), heldBy, silent));
        });
        return !byAwaited.isEmpty();
    }

    private boolean hasWaited(SlotState state, long millis) {
        return panel.nowMillis - state.movedAtMillis >= millis;
    }

    private static Ballot<Held> first(SlotState state) {
        return state.ballots.stream().findFirst().orElseThrow();
    }
}
