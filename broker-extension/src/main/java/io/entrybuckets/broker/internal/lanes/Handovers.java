package io.entrybuckets.broker.internal.lanes;

import static io.entrybuckets.broker.internal.lanes.Lane.Phase.DRAINING;
import static io.entrybuckets.broker.internal.lanes.Lane.Phase.FLOWING;
import static io.entrybuckets.broker.internal.lanes.Lane.Phase.STOPPING;
import static io.entrybuckets.broker.internal.lanes.Lane.Phase.WAITING;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.history.HandoverLog;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Progress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Moves each lane through its phases, towards the connected claimant with the newest assignment.
 *
 * <pre>{@code
 *          grant             start             stop              settle, if revoked             release
 *   FREE --------> WAITING --------> FLOWING -------> STOPPING ----------------------> DRAINING --------> FREE
 *                     ^                                   |
 *                     +------ settle, if not revoked -----+
 * }</pre>
 *
 * <p>A revoke stops a lane and sets a deadline, at which it is released from whatever phase it is in. Only a free lane is
 * granted, so a wrong claim can cost time but never order.
 */
final class Handovers {
    private final int revokeDeadlineMillis;
    private final LaneTable table;
    private final CursorWrites writes;
    private final Host<?> host;
    private final HandoverLog log;
    private final Singles singles;
    private final UnaryOperator<Ranges> fold;

    private long nextDeadlineMillis = Time.NEVER;

    /** {@code fold} takes lanes back to what they have passed, for a consumer that would miss it. It returns those that may flow. */
    Handovers(
            int revokeDeadlineMillis,
            LaneTable table,
            CursorWrites writes,
            Host<?> host,
            HandoverLog log,
            Singles singles,
            UnaryOperator<Ranges> fold) {
        this.singles = singles;
        this.fold = fold;
        this.revokeDeadlineMillis = revokeDeadlineMillis;
        this.table = table;
        this.writes = writes;
        this.host = host;
        this.log = log;
    }

    long nextDeadlineMillis() {
        return nextDeadlineMillis;
    }

    /** Takes every step that needs no word from a consumer. Once lanes are freed, {@code blocking} says which get no run. */
    void advance(Collection<? extends Holder<?>> holders, Supplier<Ranges> blocking, long nowMillis) {
        if (singles.beforeHandovers(holders)) {
            holders.stream()
                    .filter(Holder::isSingly)
                    .forEach(holder -> stopIfFlowing(holder, Slices.ranges(Slices.bit(0))));
        }
        Map<Long, Ranges> targets = rankClaims(holders);
        nextDeadlineMillis = Time.NEVER;
        for (Holder<?> holder : holders) {
            // A consumer that is away may still be handing over. Its front end says when that is over.
            if (holder.isConnected()) {
                revokeAllBut(holder, targets.getOrDefault(holder.id, Ranges.NONE), nowMillis);
                if (holder.isSingly()) {
                    // What it has been sent is in its parts, so it need not say.
                    settle(holder, List.of());
                }
                releaseDrained(holder, nowMillis);
            }
        }
        Ranges blocked = blocking.get();
        for (Holder<?> holder : holders) {
            Ranges target = targets.getOrDefault(holder.id, Ranges.NONE);
            grant(holder, target.intersect(table.heldBy(StoredOwners.NOBODY)), nowMillis);
            stopIfFlowing(holder, holder.holds.paused());
            start(holder, target.minus(blocked).minus(writes.unstored()).minus(holder.holds.paused()));
            checkRuns(holder);
        }
        singles.afterHandovers(holders);
    }

    private static Map<Long, Ranges> rankClaims(Collection<? extends Holder<?>> holders) {
        List<Holder<?>> oldestFirst = new ArrayList<>(holders);
        oldestFirst.sort(Comparator.comparing(holder -> holder.epoch));
        RingMap<Long> best = new RingMap<>(StoredOwners.NOBODY);
        for (Holder<?> holder : oldestFirst) {
            holder.claims.list().forEach(range -> best.put(range, holder.id));
        }
        Map<Long, Ranges> targets = new HashMap<>();
        best.pieces().forEach(piece -> targets.merge(piece.value(), Ranges.of(piece.range()), Ranges::union));
        return targets;
    }

    /** FREE to WAITING. */
    private void grant(Holder<?> holder, Ranges free, long nowMillis) {
        if (!free.isEmpty()) {
            long firstRun = table.takeRun();
            table.update(free, lane -> lane.grantedTo(holder.id, firstRun));
            if (holder.isSingly()) {
                writes.onGrantedUnstored(free);
            } else {
                writes.onGranted(free);
            }
            log.onGranted(holder.id, free, nowMillis);
            holder.onChanged();
        }
    }

    /** WAITING to FLOWING, each from where the application stopped. */
    private void start(Holder<?> holder, Ranges ranges) {
        Ranges ready = table.heldBy(holder.id, lane -> lane.is(WAITING)).intersect(ranges);
        if (!ready.isEmpty() && holder.outlet != null && !holder.outlet.followsKeys()) {
            ready = fold.apply(ready);
        }
        (holder.isSingly() ? singles.start(ready) : byDue(ready)).forEach((start, together) -> {
            table.update(together, lane -> lane.in(FLOWING));
            startRun(holder, together, start);
        });
    }

    private Map<Mark, Ranges> byDue(Ranges ranges) {
        Map<Mark, List<HashRange>> lanes = new LinkedHashMap<>();
        table.in(ranges)
                .forEach(lane -> lanes.computeIfAbsent(lane.value().due(), unused -> new ArrayList<>())
                        .add(lane.range()));
        Map<Mark, Ranges> byDue = new LinkedHashMap<>();
        lanes.forEach((due, together) -> byDue.put(due, Ranges.of(together)));
        return byDue;
    }

    /** FLOWING to STOPPING. */
    void stopIfFlowing(Holder<?> holder, Ranges ranges) {
        stop(holder, table.where(table.heldBy(holder.id).intersect(ranges), lane -> lane.is(FLOWING)));
    }

    /** Any phase of an owned lane to STOPPING. */
    void stop(Holder<?> holder, Ranges held) {
        if (!held.isEmpty()) {
            holder.runs.forEach(run -> run.ranges = run.ranges.minus(held));
            holder.runs.removeIf(run -> run.ranges.isEmpty());
            table.update(held, lane -> lane.in(STOPPING));
            holder.onStopped();
        }
    }

    /** Even a lane that does not flow stops, so that it goes only once its owner has heard and could have retained it. */
    private void revokeAllBut(Holder<?> holder, Ranges target, long nowMillis) {
        Ranges revoked = table.heldBy(holder.id, Lane::isRevoked);
        Ranges fresh = table.heldBy(holder.id).minus(target).minus(revoked);
        stop(holder, fresh);
        table.update(fresh, lane -> lane.in(STOPPING, nowMillis + revokeDeadlineMillis));
        if (table.update(
                revoked.intersect(target), lane -> lane.in(lane.is(DRAINING) ? WAITING : STOPPING, Time.NEVER))) {
            holder.onChanged();
        }
    }

    /** STOPPING to WAITING or DRAINING. Returns whether any lane was stopping. */
    boolean settle(Holder<?> holder, List<Progress> progress) {
        Ranges stopped = table.heldBy(holder.id, lane -> lane.is(STOPPING));
        table.update(stopped, lane -> lane.dueAt(lane.watermark()).in(lane.isRevoked() ? DRAINING : WAITING));
        for (Progress part : stopped.isEmpty() ? List.<Progress>of() : progress) {
            table.update(
                    table.heldSince(holder.id, stopped.intersect(part.ranges()), part.run()),
                    lane -> lane.dueAt(lane.due().max(part.handed())));
        }
        return !stopped.isEmpty();
    }

    /** DRAINING to FREE, and at the deadline STOPPING too. */
    private void releaseDrained(Holder<?> holder, long nowMillis) {
        Ranges drained = table.heldBy(holder.id, lane -> lane.is(DRAINING) && lane.isAcknowledged());
        release(holder, drained.minus(holder.holds.retained()), Cause.REASSIGNED, nowMillis);
        release(
                holder,
                table.heldBy(holder.id, lane -> lane.revokeAtMillis() <= nowMillis),
                Cause.REVOKE_DEADLINE,
                nowMillis);
        for (RingMap.Piece<Lane> lane : table.in(table.heldBy(holder.id))) {
            nextDeadlineMillis = Math.min(nextDeadlineMillis, lane.value().revokeAtMillis());
        }
    }

    /** Any phase of an owned lane to FREE. Its next owner starts from the watermark. */
    void release(Holder<?> holder, Ranges held, Cause cause, long nowMillis) {
        if (held.isEmpty()) {
            return;
        }
        for (RingMap.Piece<Lane> lane : table.in(held)) {
            long stoppedAtMillis = Math.min(nowMillis, lane.value().revokeAtMillis() - revokeDeadlineMillis);
            log.onReleased(holder.id, lane.range(), cause, stoppedAtMillis);
        }
        stop(holder, held);
        table.update(held, lane -> Lane.free(lane.watermark()));
        if (!holder.isSingly()) {
            writes.onOwnersChanged();
        }
        if (cause != Cause.REASSIGNED && cause != Cause.LEFT) {
            log.onEvicted(cause);
            host.evicted(holder.id, held, cause);
        }
    }

    /** Replaces runs that have reached the same position by one, so that an entry travels to a consumer once. */
    void mergeRuns(Holder<?> holder) {
        Map<Offset, Run> byPosition = new HashMap<>();
        for (Run run : List.copyOf(holder.runs)) {
            Run other = run.next.isBefore(run.start.passed()) ? null : byPosition.put(run.next, run);
            if (other != null) {
                for (Run ended : List.of(run, other)) {
                    holder.runs.remove(ended);
                    table.update(ended.ranges, lane -> lane.dueAt(lane.due().passing(ended.sent)));
                }
                byPosition.put(run.next, startRun(holder, run.ranges.union(other.ranges), Mark.at(run.next)));
            }
        }
    }

    private Run startRun(Holder<?> holder, Ranges ranges, Mark start) {
        Run run = new Run(table.takeRun(), ranges, start);
        // Parts may be owed from before the run, so its lanes count as caught up only once their watermarks are.
        run.sent = holder.isSingly() ? run.next : run.sent;
        holder.runs.add(run);
        holder.onChanged();
        return run;
    }

    /** Entries are routed by the runs, so these must be the flowing lanes, each once. */
    private void checkRuns(Holder<?> holder) {
        Ranges unserved = table.heldBy(holder.id, lane -> lane.is(FLOWING));
        boolean sound = true;
        for (Run run : holder.runs) {
            sound &= unserved.covers(run.ranges);
            unserved = unserved.minus(run.ranges);
        }
        if (!sound || !unserved.isEmpty()) {
            throw new IllegalStateException(
                    "The runs of " + holder.id + " are not its flowing lanes: " + table.in(table.heldBy(holder.id)));
        }
    }
}
