package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.Snapshot.Cause;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Time;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Moves each lane towards the connected claimant with the newest assignment.
 *
 * <p>A lane is first stopped. The owner then says how far its application got, and the lane is released once that much
 * is acknowledged, or at the revoke deadline. Only a free lane is granted, so claims can cost time but never order.
 */
final class Handovers<L> {
    private final DispatchSettings settings;
    private final LaneTable table;
    private final Host<L, ?> host;
    private final HandoverLog log;

    private long nextDeadlineMillis = Time.NEVER;
    private boolean pending;

    Handovers(DispatchSettings settings, LaneTable table, Host<L, ?> host, HandoverLog log) {
        this.settings = settings;
        this.table = table;
        this.host = host;
        this.log = log;
    }

    /** Whether some lane waits for its owner's report. */
    boolean isPending() {
        return pending;
    }

    long nextDeadlineMillis() {
        return nextDeadlineMillis;
    }

    /** Once lanes have been freed, {@code blocking} names those that may change owner but get no run. */
    void advance(Collection<Member<L>> members, Supplier<Ranges> blocking, long nowMillis) {
        Map<Long, Ranges> wanted = rankClaims(members);
        nextDeadlineMillis = Time.NEVER;
        pending = false;
        for (Member<L> member : members) {
            // A member that is away keeps its lanes until it expires: it may still be handing over.
            if (member.link != null) {
                revoke(member, member.held.minus(wanted.getOrDefault(member.id, Ranges.NONE)), nowMillis);
            }
        }
        Ranges blocked = blocking.get();
        for (Member<L> member : members) {
            Ranges ranges = wanted.getOrDefault(member.id, Ranges.NONE);
            Ranges free = table.where(ranges, lane -> lane.owner() == Lane.NO_OWNER);
            if (!free.isEmpty()) {
                table.grant(member, free);
                log.onGranted(member.id, free, nowMillis);
            }
            Ranges paused = member.paused.intersect(member.flowing());
            if (!paused.isEmpty()) {
                member.stop(paused);
            }
            Ranges waiting = blocked.union(member.paused).union(member.stranded.ranges());
            table.startRuns(member, ranges.intersect(member.held).minus(waiting));
            pending |= member.link != null && !member.stopping.isEmpty();
        }
    }

    /** Frees some of a member's lanes. Their handover began with their revoke if they have had one, or else now. */
    void release(Member<L> member, Ranges ranges, Cause cause, long nowMillis) {
        for (RingMap.Piece<Lane> lane : table.in(ranges)) {
            long stoppedAtMillis = Math.min(nowMillis, lane.value().revokeAtMillis() - settings.revokeDeadlineMillis());
            log.onReleased(member.id, lane.range(), cause, stoppedAtMillis);
        }
        table.release(member, ranges);
    }

    private void revoke(Member<L> member, Ranges unwanted, long nowMillis) {
        // Even a lane that does not flow is let go only once its owner has heard of it, and could ask to retain it.
        Ranges unheard = unwanted.minus(member.revoking).union(unwanted.intersect(member.flowing()));
        table.revoke(member, unwanted, nowMillis + settings.revokeDeadlineMillis());
        if (unwanted.isEmpty()) {
            return;
        }
        if (!unheard.isEmpty()) {
            member.stop(unheard);
        }
        Ranges kept = member.stopping.union(member.retained).union(member.stranded.ranges());
        Ranges settled = table.where(unwanted.minus(kept), Lane::isAcknowledged);
        release(member, settled, Cause.REASSIGNED, nowMillis);
        Ranges overdue = table.where(member.held, lane -> lane.revokeAtMillis() <= nowMillis);
        if (!overdue.isEmpty()) {
            host.evicted(member.id, overdue, "it did not acknowledge within the revoke deadline");
            release(member, overdue, Cause.REVOKE_DEADLINE, nowMillis);
        }
        for (RingMap.Piece<Lane> lane : table.in(unwanted.intersect(member.held))) {
            nextDeadlineMillis = Math.min(nextDeadlineMillis, lane.value().revokeAtMillis());
            pending = true;
        }
    }

    private Map<Long, Ranges> rankClaims(Collection<Member<L>> members) {
        List<Member<L>> oldestFirst = new ArrayList<>(members);
        oldestFirst.sort(Comparator.comparing(member -> member.epoch));
        RingMap<Long> best = new RingMap<>(Lane.NO_OWNER);
        for (Member<L> member : oldestFirst) {
            member.claims.list().forEach(range -> best.put(range, member.id));
        }
        Map<Long, Ranges> wanted = new HashMap<>();
        best.pieces().forEach(piece -> wanted.merge(piece.value(), Ranges.of(piece.range()), Ranges::union));
        return wanted;
    }
}
