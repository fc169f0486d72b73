package io.entrybuckets.quorum.internal.slots;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.merge.Ballot;
import io.entrybuckets.quorum.internal.merge.Names;
import java.util.List;
import java.util.Set;

/** Counts each copy as a vote, and hands on what is agreed, in order within its lane. */
final class Count {
    /** Versions of one message from one cluster. More than one, so that a forgery does not hide the copy behind it. */
    private static final int MAX_VERSIONS = 4;

    private final Panel panel;
    private final Lanes lanes;
    private final Outbox outbox;
    private final Memo.Allowance allowance;
    private final boolean hasCheckpoint;

    Count(Panel panel, Lanes lanes, Outbox outbox, Memo.Allowance allowance, boolean hasCheckpoint) {
        this.panel = panel;
        this.lanes = lanes;
        this.outbox = outbox;
        this.allowance = allowance;
        this.hasCheckpoint = hasCheckpoint;
    }

    void accept(Origin origin, Copy copy, Trail.Stretch stretch) {
        Lane lane = lanes.get(copy.message().slot());
        Progress progress = lane.enter(origin);
        progress.lastOffset = copy.message().offset();
        origin.heard(lane.slot.index(), copy.publishMillis());
        stretch.hold();
        if (progress.lastOffset >= lane.nextOffset) {
            withdrawFound(lane, origin, copy);
            vote(lane, origin, copy, stretch);
        } else {
            checkLate(lane, progress, copy);
            stretch.settle(outbox.agreedMessages());
        }
    }

    /** Counts a copy that a look has found. That says nothing of how far the subscription is. */
    void acceptFound(Origin origin, Look look, Copy copy) {
        WriterSlot slot = copy.message().slot();
        long offset = copy.message().offset();
        if (!look.meet(slot, offset)) {
            return;
        }
        Lane lane = hasCheckpoint ? lanes.get(slot) : lanes.find(slot);
        // A look also meets what was acknowledged long ago, and only a lane's position tells that apart.
        if (lane != null
                && offset >= lane.nextOffset
                && (hasCheckpoint || lane.proven || lane.ballots.get(offset) != null)) {
            origin.offTrail.hold();
            look.wasOfUse |= vote(lane, origin, copy, origin.offTrail);
        }
    }

    /** Hands on all that is agreed in a lane, and skips what cannot be. */
    void resolve(Lane lane) {
        while (lane.mayBeAgreedAhead) {
            Ballot<Held> agreed =
                    lane.ballots.stream().filter(panel::isAgreed).findFirst().orElse(null);
            if (agreed == null) {
                lane.mayBeAgreedAhead = false;
            } else if (panel.canSkipTo(lane, agreed) && mayBegin(lane, agreed)) {
                skipTo(lane, agreed.offset());
                handOnFrom(lane, agreed);
            } else {
                if (lane.witnessOffset < lane.nextOffset) {
                    lane.witnessOffset = agreed.offset();
                    lane.witnessAtMillis = panel.nowMillis;
                }
                return;
            }
        }
    }

    /** Closes ballots that got no quorum, and returns the clusters that had a copy. */
    Set<String> drop(Lane lane, List<Ballot<Held>> ballots) {
        for (Ballot<Held> ballot : ballots) {
            reportDispute(lane, ballot);
            close(lane, ballot);
        }
        return Names.sorted(
                ballots.stream().flatMap(ballot -> ballot.votes().stream()).map(Held::source));
    }

    void reportDispute(Lane lane, Ballot<Held> ballot) {
        if (ballot.isDisputed()) {
            outbox.add(new QuorumEvent.Divergence<>(lane.slot, ballot.offset(), ballot.sides()));
        }
    }

    /** The subscription's copy takes the place of a look's, since only it can hold the acknowledgement back. */
    private void withdrawFound(Lane lane, Origin origin, Copy copy) {
        Ballot<Held> ballot = lane.ballots.get(copy.message().offset());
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
    private boolean vote(Lane lane, Origin origin, Copy copy, Trail.Stretch stretch) {
        if (lane.ballots.isEmpty()) {
            lane.movedAtMillis = panel.nowMillis;
            lanes.list(lane);
        }
        Ballot<Held> ballot = lane.ballots.getOrOpen(copy.message().offset());
        Copy ifAgreed = ballot.supportOf(copy.digest()) + 1 >= panel.threshold ? copy : null;
        long latestMillis = Math.max(copy.publishMillis(), origin.latestPublishMillis(lane.slot.index()));
        Held vote =
                new Held(origin, copy.digest(), copy.publishMillis(), latestMillis, ifAgreed, stretch, panel.nowMillis);
        if (!ballot.add(vote)) {
            // The copy that it repeats is earlier in the trail, and holds the acknowledgement back for both.
            stretch.settle(outbox.agreedMessages());
            return false;
        }
        origin.hold(vote);
        if (ballot.isDisputed()) {
            limitVersions(lane, ballot, origin);
        }
        if (panel.isAgreed(ballot)) {
            if (ballot.offset() == lane.nextOffset && mayBegin(lane, ballot)) {
                handOnFrom(lane, ballot);
            } else {
                lane.mayBeAgreedAhead = true;
            }
        }
        return true;
    }

    private void limitVersions(Lane lane, Ballot<Held> ballot, Origin origin) {
        List<Held> versions =
                ballot.votes().stream().filter(vote -> vote.origin() == origin).toList();
        if (versions.size() > MAX_VERSIONS) {
            reportDispute(lane, ballot);
            Held oldest = versions.get(0);
            ballot.removeIf(oldest::equals);
            settle(oldest);
        }
    }

    private boolean mayBegin(Lane lane, Ballot<Held> first) {
        return lane.proven || !panel.mayBePreceded(lane, first, lanes.earlierThan(lane));
    }

    private void skipTo(Lane lane, long offset) {
        if (offset > lane.nextOffset) {
            Set<String> heldBy = drop(lane, lane.ballots.below(offset));
            boolean atStart = !hasCheckpoint && !lane.proven;
            outbox.add(new QuorumEvent.Gap<>(lane.slot, lane.nextOffset, offset - 1, heldBy, atStart));
        }
    }

    private void handOnFrom(Lane lane, Ballot<Held> first) {
        Memo memo = lane.memo == null ? begin(lane, first.offset()) : lane.memo;
        Ballot<Held> ballot = first;
        while (ballot != null && panel.isAgreed(ballot)) {
            reportDispute(lane, ballot);
            Copy agreed = null;
            for (Held vote : ballot.votes()) {
                if (ballot.supportsLeader(vote)) {
                    if (!vote.isOffTrail()) {
                        supplied(lane, lane.enter(vote.origin()), ballot.offset());
                    }
                    agreed = agreed == null ? vote.copy() : agreed;
                }
            }
            requireNonNull(agreed, "Fewer votes than the threshold lack their message");
            memo.add(ballot.offset(), agreed.digest(), panel.supporters(ballot));
            outbox.add(lane, agreed);
            close(lane, ballot);
            lane.advanceTo(ballot.offset() + 1);
            ballot = lane.ballots.get(lane.nextOffset);
        }
        lane.movedAtMillis = panel.nowMillis;
    }

    private Memo begin(Lane lane, long offset) {
        lanes.prove(lane);
        panel.origins.forEach(origin -> lane.enter(origin).expectedOffset = offset);
        Memo memo = new Memo(allowance, offset);
        lane.memo = memo;
        return memo;
    }

    private void close(Lane lane, Ballot<Held> ballot) {
        lane.ballots.remove(ballot);
        ballot.votes().forEach(this::settle);
    }

    private void settle(Held vote) {
        vote.origin().release(vote);
        vote.stretch().settle(outbox.agreedMessages());
    }

    private void checkLate(Lane lane, Progress progress, Copy copy) {
        Memo memo = lane.memo;
        Origin origin = progress.origin;
        long offset = progress.lastOffset;
        if (memo == null || offset < memo.firstOffset) {
            return;
        }
        if (!memo.covers(offset)) {
            if (!origin.reportedUnchecked) {
                origin.reportedUnchecked = true;
                outbox.add(new QuorumEvent.Unchecked<>(origin.name(), lane.slot, offset));
            }
            supplied(lane, progress, offset);
        } else if (memo.supporters(offset).isEmpty() || memo.matches(offset, copy.digest())) {
            supplied(lane, progress, offset);
        } else {
            outbox.add(new QuorumEvent.Divergence<>(
                    lane.slot, offset, List.of(memo.supporters(offset), Set.of(origin.name()))));
        }
    }

    /** Notes that a cluster has an agreed message, which shows whether it missed those before. */
    private void supplied(Lane lane, Progress progress, long offset) {
        long expected = progress.expectedOffset;
        if (expected >= 0 && offset > expected && !progress.forgot(expected, offset - 1)) {
            outbox.add(new QuorumEvent.Missed<>(progress.origin.name(), lane.slot, expected, offset - 1));
        }
        progress.expectedOffset = Math.max(expected, offset + 1);
    }
}
