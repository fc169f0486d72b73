package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.internal.merge.Ballot;
import io.entrybuckets.quorum.internal.merge.Names;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * The present origins and threshold, and what can still be expected of them.
 *
 * <p>A cluster keeps a slot in order, because the slot is the key that Pulsar sees. So a cluster that has delivered a
 * later offset lacks the earlier ones, and that takes no clock. One that gives no such sign is read to its end by a
 * {@link Look}.
 */
final class Panel {
    final Limits limits;
    final List<Origin> origins = new ArrayList<>();
    int threshold;

    /** The time for which the application has kept up. */
    long nowMillis;

    private final Map<Integer, Set<String>> namesByMask = new HashMap<>();

    Panel(Limits limits) {
        this.limits = limits;
    }

    void add(Origin origin) {
        origins.add(origin);
        origins.sort(Comparator.comparing(Origin::name));
        namesByMask.clear();
    }

    void remove(Origin origin) {
        origins.remove(origin);
        namesByMask.clear();
    }

    /** One copy of any size always fits, and so does a second, which may be the one that another cluster waits for. */
    boolean hasRoom(Origin origin) {
        return (origin.heldBytes < limits.waitingBytes(origins.size()) || origin.heldCopies <= 1)
                && origin.unprovenSlots < limits.unprovenSlots(origins.size());
    }

    boolean isAgreed(Ballot<Held> ballot) {
        return ballot.support() >= threshold;
    }

    /** The leader's side, as a set that many messages share. */
    Set<String> supporters(Ballot<Held> ballot) {
        int mask = 0;
        for (Held vote : ballot.votes()) {
            mask |= ballot.supportsLeader(vote) ? 1 << origins.indexOf(vote.origin()) : 0;
        }
        return namesByMask.computeIfAbsent(
                mask, bits -> Names.of(origins.stream().map(Origin::name).toList(), bits));
    }

    /**
     * Whether no offset before an agreed ballot can still get a quorum. The agreed ballot dates them all, since a liar
     * can give its own copies any date.
     */
    boolean canSkipTo(SlotState state, Ballot<Held> agreed) {
        long holeFrom = state.nextOffset;
        for (Ballot<Held> ballot : state.ballots.below(agreed.offset() + 1)) {
            long from = holeFrom;
            if (from < ballot.offset()
                    && reach(origin -> mayDeliver(origin, state, from, ballot.offset() - 1, agreed)
                            && !isGivenUp(origin, state, from, ballot.offset() - 1, agreed))) {
                return false;
            }
            if (ballot != agreed && mayBeAgreedSoon(state, ballot, agreed)) {
                return false;
            }
            holeFrom = ballot.offset() + 1;
        }
        return true;
    }

    /** Whether a ballot can get a quorum if every silent cluster comes back. */
    boolean mayEverBeAgreed(SlotState state, Ballot<Held> ballot) {
        return mayBeAgreed(ballot, origin -> mayDeliver(origin, state, ballot.offset(), ballot.offset(), ballot));
    }

    /** The first ballot that can get a quorum from the clusters that have not been given up. */
    Optional<Ballot<Held>> front(SlotState state) {
        return state.ballots.stream()
                .filter(ballot -> mayBeAgreedSoon(state, ballot, ballot))
                .findFirst();
    }

    /** Whether a slot has stalled on something that a quiet cluster may hold. */
    boolean isStalledOn(Origin origin, SlotState state) {
        return nowMillis - state.movedAtMillis >= limits.stallMillis()
                && origin.silentMillis(state.slot.index()) >= limits.stallMillis()
                && state.ballots.stream()
                        .anyMatch(ballot -> !hasDelivered(origin, ballot)
                                && mayDeliver(origin, state, state.nextOffset, ballot.offset(), ballot));
    }

    private static boolean hasDelivered(Origin origin, Ballot<Held> ballot) {
        return ballot.votes().stream().anyMatch(vote -> vote.origin() == origin && !vote.isOffTrail());
    }

    /** The clusters that a slot waits for, up to a ballot. */
    Set<String> awaited(SlotState state, Ballot<Held> ballot) {
        return Names.sorted(origins.stream()
                .filter(origin -> !hasVoted(origin, ballot))
                .filter(origin -> mayDeliver(origin, state, state.nextOffset, ballot.offset(), ballot))
                .map(Origin::name));
    }

    /**
     * Whether a message from a writer's earlier run may still come before the first of a new run. With no sign of such
     * a message the wait for a silent cluster is short, since one that comes after all is late but not lost.
     */
    boolean mayBePreceded(SlotState state, Ballot<Held> first, Collection<SlotState> earlier) {
        for (SlotState old : earlier) {
            Predicate<Origin> forgot = origin -> old.forgottenBy(origin, Long.MAX_VALUE);
            boolean hasSign = !old.ballots.isEmpty() || origins.stream().anyMatch(forgot);
            long patienceMillis =
                    hasSign ? limits.giveUpMillis() : Math.min(limits.stallMillis(), limits.giveUpMillis());
            Predicate<Origin> behind = forgot.or(
                    origin -> state.headwayOf(origin) == null && !isSilent(origin, state, first, patienceMillis));
            if (reach(behind) || old.ballots.stream().anyMatch(ballot -> mayBeAgreed(ballot, behind))) {
                return true;
            }
        }
        return false;
    }

    /** For how long a ballot's message is known to have existed. The last vote counts, since the first may be a lie. */
    long ageMillis(SlotState state, Ballot<Held> ballot) {
        long witnessedMillis = ballot.offset() <= state.witnessOffset ? state.witnessAtMillis : nowMillis;
        return nowMillis - Math.min(witnessedMillis, latest(ballot, Held::readAtMillis));
    }

    static boolean hasVoted(Origin origin, Ballot<Held> ballot) {
        return ballot.votes().stream().anyMatch(vote -> vote.origin() == origin);
    }

    private boolean mayBeAgreedSoon(SlotState state, Ballot<Held> ballot, Ballot<Held> witness) {
        long offset = ballot.offset();
        return mayBeAgreed(
                ballot,
                origin -> mayDeliver(origin, state, offset, offset, witness)
                        && !isGivenUp(origin, state, offset, offset, witness));
    }

    private boolean mayBeAgreed(Ballot<Held> ballot, Predicate<Origin> undecided) {
        return ballot.votes().stream()
                .anyMatch(vote -> reach(origin -> ballot.agrees(origin.name(), vote) || undecided.test(origin)));
    }

    private boolean reach(Predicate<Origin> which) {
        return origins.stream().filter(which).count() >= threshold;
    }

    /** False once an origin has shown that it is past a range of offsets, which were sent no later than the witness. */
    private boolean mayDeliver(Origin origin, SlotState state, long fromOffset, long toOffset, Ballot<Held> witness) {
        Headway headway = state.headwayOf(origin);
        if (headway != null && headway.forgot(fromOffset, toOffset)) {
            return true;
        }
        if (headway != null && headway.isPast(toOffset)) {
            return false;
        }
        // A copy may be on its way for a while, so only a look that began well after the witness was read shows
        // anything.
        Look look = origin.finishedLook;
        if (look != null
                && ageMillis(state, witness) - (nowMillis - look.startedAtMillis) >= limits.overtakenMillis()
                && look.metNone(state.slot, fromOffset, toOffset)) {
            return false;
        }
        // The age covers for a writer whose clock is ahead of the others'.
        return ageMillis(state, witness) < limits.stallMillis()
                || origin.publishMillis(state.slot.index()) - limits.overtakenMillis()
                        <= latest(witness, Held::latestPublishMillis);
    }

    private boolean isGivenUp(Origin origin, SlotState state, long fromOffset, long toOffset, Ballot<Held> witness) {
        Headway headway = state.headwayOf(origin);
        return (headway == null || !headway.forgot(fromOffset, toOffset))
                && isSilent(origin, state, witness, limits.giveUpMillis());
    }

    private boolean isSilent(Origin origin, SlotState state, Ballot<Held> witness, long millis) {
        return ageMillis(state, witness) >= millis && origin.silentMillis(state.slot.index()) >= millis;
    }

    private static long latest(Ballot<Held> ballot, ToLongFunction<Held> time) {
        long latest = Long.MIN_VALUE;
        for (Held vote : ballot.votes()) {
            latest = Math.max(latest, time.applyAsLong(vote));
        }
        return latest;
    }
}
