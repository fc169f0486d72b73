package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.internal.merge.Ballot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;

/**
 * Keeps a bounded reader moving when the clusters interleave the slots differently.
 *
 * <p>A cluster that is ahead fills its share of memory and waits, which is as it should be. But two clusters can each be
 * ahead in other slots, or one can be full of forgeries, and then the copy that another waits for is stuck behind them.
 * The full cluster then forgets its newest copies, and reads on. It is never acknowledged
 * past them, and is read again from its acknowledgement when they are needed.
 */
record Jams(Panel panel, SlotStates states, Outbox outbox) {
    /** Long enough that a cluster which is merely slow has usually moved. */
    private static final long JAM_MILLIS = 4 * Limits.TICK_MILLIS;

    private static final long LONGEST_FIRST_PASS_MILLIS = 10_000;
    private static final int MAX_DOUBLINGS = 6;

    /** The oldest message waits for no other, and is the same for all origins, so the little that each keeps meets. */
    private static final Comparator<Entry> MOST_USEFUL_FIRST = Comparator.comparing(Entry::hopeless)
            .thenComparingLong(entry -> entry.vote().publishMillis())
            .thenComparingLong(entry -> entry.ballot().offset() - entry.state().nextOffset);

    private record Entry(SlotState state, Ballot<Held> ballot, Held vote, boolean hopeless) {}

    void makeRoomIfAwaited(Origin origin) {
        if (origin.jammedMillis >= JAM_MILLIS) {
            origin.jammedMillis = 0;
            if (anyStuck((state, front) ->
                    !Panel.hasVoted(origin, front) || (!panel.isAgreed(front) && front.isDisputed()))) {
                forgetNewest(origin);
            }
        }
    }

    boolean shouldReadAgain(Origin origin) {
        if (origin.forgotAtMillis < 0) {
            return false;
        }
        // A new pass withdraws its votes and restarts its clocks, so passes that achieve nothing must grow longer.
        long patienceMillis = Math.min(panel.limits.stallMillis(), LONGEST_FIRST_PASS_MILLIS)
                << Math.min(origin.idlePasses, MAX_DOUBLINGS);
        // Without this, a pass could start over for ever before it got as far as what the others wait for.
        boolean passWasOfUse =
                outbox.agreedMessages() > origin.agreedAtRewind || origin.silentMillis() >= patienceMillis;
        // What nobody needs is read again too, or the cluster could never be acknowledged past it.
        boolean settled = origin.askedMillis - origin.forgotAtMillis >= patienceMillis;
        return passWasOfUse
                && (settled
                        || anyStuck((state, front) -> state.forgottenBy(origin, front.offset())
                                && (panel.isAgreed(front) || !Panel.hasVoted(origin, front))));
    }

    void carryOver(Origin last, Origin next) {
        next.agreedAtRewind = outbox.agreedMessages();
        next.idlePasses = last.wasAcknowledged ? 0 : last.idlePasses + 1;
    }

    private boolean anyStuck(BiPredicate<SlotState, Ballot<Held>> test) {
        return states.waiting().stream()
                .filter(state -> panel.nowMillis - state.movedAtMillis >= JAM_MILLIS)
                .anyMatch(state -> panel.front(state)
                        .filter(front -> test.test(state, front))
                        .isPresent());
    }

    private void forgetNewest(Origin origin) {
        List<Entry> entries = new ArrayList<>();
        for (SlotState state : states.waiting()) {
            long frontOffset = panel.front(state).map(Ballot::offset).orElse(Long.MAX_VALUE);
            for (Ballot<Held> ballot : state.ballots.stream().toList()) {
                ballot.votes().stream()
                        .filter(vote -> vote.origin() == origin)
                        .forEach(vote -> entries.add(new Entry(state, ballot, vote, ballot.offset() < frontOffset)));
            }
        }
        entries.sort(MOST_USEFUL_FIRST);
        long keptBytes = panel.limits.waitingBytes(panel.origins.size()) / 2;
        for (int i = entries.size() - 1; i > 0 && origin.heldBytes > keptBytes; i--) {
            forget(entries.get(i));
        }
    }

    /** The vote's stretch stays undecided, which is what keeps the copy in its cluster. */
    private static void forget(Entry entry) {
        Origin origin = entry.vote().origin();
        entry.state().withdraw(entry.ballot(), entry.vote()::equals);
        entry.state().enter(origin).forget(entry.ballot().offset());
        origin.release(entry.vote());
        origin.forgotAtMillis = origin.askedMillis;
    }
}
