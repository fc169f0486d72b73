package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.merge.Ballot;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The vote on one {@link WriterSlot}. */
final class SlotState {
    final WriterSlot slot;

    /** None is below {@link #nextOffset}, and none is empty. */
    final Ballots ballots = new Ballots();

    final List<Headway> headway = new ArrayList<>(4);

    /** The first offset that is neither agreed nor skipped. */
    long nextOffset;

    /** The first offset that the application has not received. */
    long unreceivedOffset;

    /** Whether a quorum has ever vouched for it. Until then it may be a liar's invention. */
    boolean proven;

    /** What this reader agreed on; null until it has. */
    @Nullable
    Memo memo;

    /** Whether some ballot may have a quorum and wait for an earlier one. */
    boolean mayBeAgreedAhead;

    /**
     * An offset that was seen to have a quorum, and when; -1 for none. It dates the wait for those before it, even if
     * its votes are withdrawn because a cluster is read again.
     */
    long witnessOffset = -1;

    long witnessAtMillis;

    /** When it last advanced, or got a ballot after it had none. */
    long movedAtMillis;

    /** Whether it is among {@link SlotStates#waiting}. */
    boolean listed;

    SlotState(WriterSlot slot) {
        this.slot = slot;
    }

    void advanceTo(long offset) {
        nextOffset = offset;
        ballots.startAt(offset);
    }

    @Nullable
    Headway headwayOf(Origin origin) {
        for (int i = 0; i < headway.size(); i++) {
            if (headway.get(i).origin == origin) {
                return headway.get(i);
            }
        }
        return null;
    }

    Headway enter(Origin origin) {
        Headway found = headwayOf(origin);
        if (found == null) {
            found = new Headway(origin);
            headway.add(found);
            origin.unprovenSlots += proven ? 0 : 1;
        }
        return found;
    }

    /** Whether an origin dropped a copy for room that is still undecided, and at or below an offset. */
    boolean forgottenBy(Origin origin, long upToOffset) {
        Headway found = headwayOf(origin);
        return found != null && found.forgot(nextOffset, upToOffset);
    }

    /** Whether copies have been seen that it does not hold now, and that will be read again. */
    boolean isExpected() {
        return witnessOffset >= nextOffset || headway.stream().anyMatch(any -> any.forgot(nextOffset, Long.MAX_VALUE));
    }

    void clearMemo() {
        if (memo != null) {
            memo.clear();
        }
    }

    /** Takes votes out of a ballot. */
    void withdraw(Ballot<Held> ballot, Predicate<Held> which) {
        ballot.removeIf(which);
        if (ballot.votes().isEmpty()) {
            ballots.remove(ballot);
        }
    }
}
