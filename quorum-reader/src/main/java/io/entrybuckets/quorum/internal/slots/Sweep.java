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
    private final Lanes lanes;
    private final Outbox outbox;
    private final Count count;
    private final Memo.Allowance allowance;
    private long dueAtMillis;
    private long stallsDueAtMillis;

    Sweep(Panel panel, Lanes lanes, Outbox outbox, Count count, Memo.Allowance allowance) {
        this.panel = panel;
        this.lanes = lanes;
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
        lanes.waiting().forEach(this::dropHopeless);
        if (panel.nowMillis >= stallsDueAtMillis && reportStalls()) {
            stallsDueAtMillis = panel.nowMillis + stallMillis;
        }
        panel.origins.forEach(origin -> origin.reportedUnchecked = false);
        lanes.keepAtMost(Limits.MAX_POSITIONS);
        if (allowance.isLow()) {
            lanes.all().filter(lane -> hasWaited(lane, stallMillis)).forEach(Sweep::clearMemo);
        }
    }

    /**
     * Silence is no reason here, or an outage of the other clusters would drop all that one of them holds. And the lane
     * does not move: only a quorum can say that these offsets were ever written.
     */
    private void dropHopeless(Lane lane) {
        List<Ballot<Held>> hopeless = lane.ballots.stream()
                .filter(ballot -> panel.ageMillis(lane, ballot) >= panel.limits.stallMillis())
                .filter(ballot -> !panel.mayEverBeAgreed(lane, ballot))
                .toList();
        if (!hopeless.isEmpty()) {
            long from = hopeless.get(0).offset();
            long to = hopeless.get(hopeless.size() - 1).offset();
            outbox.add(new QuorumEvent.Unconfirmed<>(lane.slot, from, to, count.drop(lane, hopeless)));
        }
    }

    private boolean reportStalls() {
        Map<Set<String>, List<Lane>> byAwaited = new LinkedHashMap<>();
        lanes.waiting().stream()
                .filter(lane -> !lane.ballots.isEmpty() && hasWaited(lane, panel.limits.stallMillis()))
                .sorted(Comparator.comparingLong(lane -> lane.movedAtMillis))
                .forEach(lane -> byAwaited
                        .computeIfAbsent(panel.awaited(lane, first(lane)), any -> new ArrayList<>())
                        .add(lane));
        byAwaited.forEach((silent, stalled) -> {
            stalled.forEach(lane -> count.reportDispute(lane, first(lane)));
            Ballot<Held> first = first(stalled.get(0));
            Set<String> heldBy = Names.sorted(first.votes().stream().map(Held::source));
            outbox.add(new QuorumEvent.Stall<>(stalled.size(), stalled.get(0).slot, first.offset(), heldBy, silent));
        });
        return !byAwaited.isEmpty();
    }

    private boolean hasWaited(Lane lane, long millis) {
        return panel.nowMillis - lane.movedAtMillis >= millis;
    }

    private static Ballot<Held> first(Lane lane) {
        return lane.ballots.stream().findFirst().orElseThrow();
    }

    private static void clearMemo(Lane lane) {
        if (lane.memo != null) {
            lane.memo.clear();
        }
    }
}
