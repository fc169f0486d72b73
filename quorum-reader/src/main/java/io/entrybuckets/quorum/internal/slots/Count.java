package io.entrybuckets.quorum.internal.slots;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.merge.Ballot;
import io.entrybuckets.quorum.internal.merge.Names;
import java.util.List;
import java.util.Set;

/** Counts each copy as a vote, and hands on what is agreed, in order within its slot. */
record Count(Panel panel, SlotStates states, Outbox outbox, Memo.Allowance allowance, boolean hasCheckpoint) {
    /** Versions of one message from one cluster. More than one, so that a forgery does not hide the copy behind it. */
    private static final int MAX_VERSIONS = 4;

    void accept(Origin origin, Copy copy, Trail.Stretch stretch) {
        SlotState state = states.get(copy.message().slot());
        Headway headway = state.enter(origin);
        headway.lastOffset = copy.message().offset();
        headway.foundOffset = -1;
        origin.heard(state.slot.index(), copy.publishMillis());
        stretch.hold();
        if (headway.lastOffset >= state.nextOffset) {
            withdrawFound(state, origin, copy);
            vote(state, origin, copy, stretch);
        } else {
            checkLate(state, headway, copy);
            stretch.settle(outbox.agreedMessages());
        }
    }

    /** Counts a copy that a look has found. A look keeps a slot's order too, so it shows what the cluster lacks. */
    void acceptFound(Origin origin, Look look, Copy copy) {
        WriterSlot slot = copy.message().slot();
        long offset = copy.message().offset();
        if (!look.meet(slot, offset)) {
            return;
        }
        SlotState state = hasCheckpoint ? states.get(slot) : states.find(slot);
        if (state != null && offset < state.nextOffset) {
            return;
        }
        // A look also meets what was acknowledged long ago, and only a slot's position tells that apart.
        if (state == null || !(hasCheckpoint || state.proven || state.ballots.get(offset) != null)) {
            look.passOver(slot);
            return;
        }
        if (look.hasCountedAll(slot)) {
            state.enter(origin).foundOffset = offset;
        }
        origin.offTrail.hold();
        look.wasOfUse |= vote(state, origin, copy, origin.offTrail);
    }

    /** Hands on all that is agreed in a slot, and skips what cannot be. */
    void resolve(SlotState state) {
        while (state.mayBeAgreedAhead) {
            Ballot<Held> agreed =
                    state.ballots.stream().filter(panel::isAgreed).findFirst().orElse(null);
            if (agreed == null) {
                state.mayBeAgreedAhead = false;
            } else if (panel.canSkipTo(state, agreed) && mayBegin(state, agreed)) {
                skipTo(state, agreed.offset());
                handOnFrom(state, agreed);
            } else {
                if (state.witnessOffset < state.nextOffset) {
                    state.witnessOffset = agreed.offset();
                    state.witnessAtMillis = panel.nowMillis;
                }
                return;
            }
        }
    }

    /** Closes ballots that got no quorum, and returns the clusters that had a copy. */
    Set<String> drop(SlotState state, List<Ballot<Held>> ballots) {
        for (Ballot<Held> ballot : ballots) {
            reportDispute(state, ballot);
            close(state, ballot);
        }
        return Names.sorted(
                ballots.stream().flatMap(ballot -> ballot.votes().stream()).map(Held::source));
    }

    void reportDispute(SlotState state, Ballot<Held> ballot) {
        if (ballot.isDisputed()) {
            outbox.add(new QuorumEvent.Divergence<>(state.slot, ballot.offset(), ballot.sides()));
        }
    }

    /** The subscription's copy takes the place of a look's, since only it can hold the acknowledgement back. */
    private void withdrawFound(SlotState state, Origin origin, Copy copy) {
        Ballot<Held> ballot = state.ballots.get(copy.message().offset());
        if (ballot == null) {
            return;
        }
        for (Held vote : ballot.votes()) {
            if (vote.origin() == origin
                    && vote.isOffTrail()
                    && vote.equivalence().equals(copy.digest())) {
                ballot.removeIf(vote::equals);
                settle(vote);
                return;
            }
        }
    }

    /** Returns false for a repeat. */
    private boolean vote(SlotState state, Origin origin, Copy copy, Trail.Stretch stretch) {
        if (state.ballots.isEmpty()) {
            state.movedAtMillis = panel.nowMillis;
            states.list(state);
        }
        Ballot<Held> ballot = state.ballots.getOrOpen(copy.message().offset());
        Copy ifAgreed = ballot.supportOf(copy.digest()) + 1 >= panel.threshold ? copy : null;
        long latestMillis = Math.max(copy.publishMillis(), origin.latestPublishMillis(state.slot.index()));
        Held vote =
                new Held(origin, copy.digest(), copy.publishMillis(), latestMillis, ifAgreed, stretch, panel.nowMillis);
        if (!ballot.add(vote)) {
            // The copy that it repeats is earlier in the trail, and holds the acknowledgement back for both.
            stretch.settle(outbox.agreedMessages());
            return false;
        }
        origin.hold(vote);
        if (ballot.isDisputed()) {
            limitVersions(state, ballot, origin);
        }
        if (panel.isAgreed(ballot)) {
            if (ballot.offset() == state.nextOffset && mayBegin(state, ballot)) {
                handOnFrom(state, ballot);
            } else {
                state.mayBeAgreedAhead = true;
            }
        }
        return true;
    }

    private void limitVersions(SlotState state, Ballot<Held> ballot, Origin origin) {
        List<Held> versions =
                ballot.votes().stream().filter(vote -> vote.origin() == origin).toList();
        if (versions.size() > MAX_VERSIONS) {
            reportDispute(state, ballot);
            Held oldest = versions.get(0);
            ballot.removeIf(oldest::equals);
            settle(oldest);
        }
    }

    private boolean mayBegin(SlotState state, Ballot<Held> first) {
        return state.proven || !panel.mayBePreceded(state, first, states.earlierThan(state));
    }

    private void skipTo(SlotState state, long offset) {
        if (offset > state.nextOffset) {
            Set<String> heldBy = drop(state, state.ballots.below(offset));
            boolean atStart = !hasCheckpoint && !state.proven;
            outbox.add(new QuorumEvent.Gap<>(state.slot, state.nextOffset, offset - 1, heldBy, atStart));
        }
    }

    private void handOnFrom(SlotState state, Ballot<Held> first) {
        Memo memo = state.memo == null ? begin(state, first.offset()) : state.memo;
        Ballot<Held> ballot = first;
        while (ballot != null && panel.isAgreed(ballot)) {
            reportDispute(state, ballot);
            Copy agreed = null;
            for (Held vote : ballot.votes()) {
                if (ballot.supportsLeader(vote)) {
                    if (!vote.isOffTrail()) {
                        supplied(state, state.enter(vote.origin()), ballot.offset());
                    }
                    agreed = agreed == null ? vote.copy() : agreed;
                }
            }
            requireNonNull(agreed, "Fewer votes than the threshold lack their message");
            memo.add(ballot.offset(), agreed.digest(), panel.supporters(ballot));
            outbox.add(state, agreed);
            close(state, ballot);
            state.advanceTo(ballot.offset() + 1);
            ballot = state.ballots.get(state.nextOffset);
        }
        state.movedAtMillis = panel.nowMillis;
    }

    private Memo begin(SlotState state, long offset) {
        states.prove(state);
        panel.origins.forEach(origin -> state.enter(origin).expectedOffset = offset);
        Memo memo = new Memo(allowance, offset);
        state.memo = memo;
        return memo;
    }

    private void close(SlotState state, Ballot<Held> ballot) {
        state.ballots.remove(ballot);
        ballot.votes().forEach(this::settle);
    }

    private void settle(Held vote) {
        vote.origin().release(vote);
        vote.stretch().settle(outbox.agreedMessages());
    }

    private void checkLate(SlotState state, Headway headway, Copy copy) {
        Memo memo = state.memo;
        Origin origin = headway.origin;
        long offset = headway.lastOffset;
        if (memo == null || offset < memo.firstOffset) {
            return;
        }
        if (!memo.covers(offset)) {
            if (!origin.reportedUnchecked) {
                origin.reportedUnchecked = true;
                outbox.add(new QuorumEvent.Unchecked<>(origin.name(), state.slot, offset));
            }
            supplied(state, headway, offset);
        } else if (memo.supporters(offset).isEmpty() || memo.matches(offset, copy.digest())) {
            supplied(state, headway, offset);
        } else {
            outbox.add(new QuorumEvent.Divergence<>(
                    state.slot, offset, List.of(memo.supporters(offset), Set.of(origin.name()))));
        }
    }

    /** Notes that a cluster has an agreed message, which shows whether it missed those before. */
    private void supplied(SlotState state, Headway headway, long offset) {
        long expected = headway.expectedOffset;
        if (expected >= 0 && offset > expected && !headway.forgot(expected, offset - 1)) {
            outbox.add(new QuorumEvent.Missed<>(headway.origin.name(), state.slot, expected, offset - 1));
        }
        headway.expectedOffset = Math.max(expected, offset + 1);
    }
}
