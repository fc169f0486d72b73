package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Holdings;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The lanes of one segment and subscription: their owners, their watermarks, and the runs that serve them. */
final class LaneTable {
    /** Beyond this, a member whose report cuts the ring further is refused. */
    static final int MAX_LANES = 8192;

    /** How many run ids may be used between two writes of the owners. */
    private static final long RUN_HEADROOM = 1L << 32;

    /** Run ids per millisecond of the wall clock that seeds them. */
    private static final int RUN_CLOCK_SHIFT = 20;

    private final RingMap<Lane> lanes;
    private final long incarnation;
    private final long firstOwnRun;
    private long nextRun;

    /** Ranges whose owner is not stored yet. A new dispatcher first stores all, to claim its run ids. */
    private Ranges unstored = Ranges.ALL;

    private Ranges beingStored = Ranges.NONE;
    private boolean ownersChanged = true;

    LaneTable(Stored stored, Offset logEnd) {
        lanes = new RingMap<>(Lane.free(stored.floor()));
        nextRun = Math.max(stored.owners().runCeiling(), stored.wallClockMillis() << RUN_CLOCK_SHIFT);
        Watermarks watermarks = stored.watermarks();
        if (watermarks != null && watermarks.isWithin(logEnd)) {
            watermarks.lanes().forEach(lane -> acknowledge(Ranges.of(lane.range()), lane.value()));
            incarnation = watermarks.incarnation();
            nextRun = Math.max(nextRun, incarnation);
        } else {
            incarnation = nextRun;
        }
        firstOwnRun = nextRun;
        for (Owners.Owner owner : stored.owners().owners()) {
            long firstRun = Math.max(owner.firstRun(), incarnation);
            lanes.update(owner.ranges(), lane -> lane.grantedTo(owner.memberId(), firstRun));
        }
    }

    long incarnation() {
        return incarnation;
    }

    /** Whether a run may be another dispatcher's, whose log can be longer: this broker may have been replaced. */
    boolean mayBeForeign(long run) {
        return run < firstOwnRun || (nextRun <= run && run <= Owners.MAX_RUN_ID);
    }

    int size() {
        return lanes.size();
    }

    List<RingMap.Piece<Lane>> in(Ranges ranges) {
        return lanes.pieces(ranges);
    }

    Ranges where(Ranges within, Predicate<Lane> test) {
        return Ranges.of(in(within).stream()
                .filter(lane -> test.test(lane.value()))
                .map(RingMap.Piece::range)
                .toList());
    }

    // ---- Owners

    /** Whether a member has owned all of some ranges without a break since a run. */
    boolean owns(Member<?> member, Ranges ranges, long run) {
        return where(ranges, lane -> lane.owner() != member.id || run < lane.firstRun())
                .isEmpty();
    }

    List<Holdings.Tenure> tenures(Member<?> member) {
        SortedMap<Long, Ranges> byFirstRun = new TreeMap<>();
        in(member.held)
                .forEach(lane -> byFirstRun.merge(lane.value().firstRun(), Ranges.of(lane.range()), Ranges::union));
        return byFirstRun.entrySet().stream()
                .map(tenure -> new Holdings.Tenure(tenure.getValue(), tenure.getKey()))
                .toList();
    }

    /** Returns the lanes of which a member may have an unacknowledged message, on its way or in hand, or state to save. */
    Ranges inUseBy(Member<?> member) {
        Ranges inUse = where(member.held, lane -> !lane.isAcknowledged());
        for (Run run : member.runs) {
            inUse = inUse.union(where(run.ranges, lane -> !lane.hasAcknowledged(run)));
        }
        return inUse.union(member.stopping).union(member.retained).intersect(member.held);
    }

    long nextRun() {
        return nextRun;
    }

    void grant(Member<?> member, Ranges ranges) {
        long firstRun = nextRun++;
        lanes.update(ranges, lane -> lane.grantedTo(member.id, firstRun));
        member.noticeDue = true;
        member.held = member.held.union(ranges);
        unstored = unstored.union(ranges);
        beingStored = beingStored.minus(ranges);
        ownersChanged = true;
    }

    /** Frees lanes. Their next owner starts from the watermark. */
    void release(Member<?> member, Ranges ranges) {
        if (ranges.isEmpty()) {
            return;
        }
        member.stop(ranges);
        member.held = member.held.minus(ranges);
        member.stopping = member.stopping.minus(ranges);
        member.revoking = member.revoking.minus(ranges);
        lanes.update(ranges, lane -> Lane.free(lane.watermark()));
        ownersChanged = true;
    }

    /** Sets the revoke deadline of some of a member's lanes, unless they have one, and lifts that of the others. */
    void revoke(Member<?> member, Ranges ranges, long deadlineMillis) {
        lanes.update(ranges, lane -> lane.revokedAt(Math.min(lane.revokeAtMillis(), deadlineMillis)));
        lanes.update(member.held.minus(ranges), lane -> lane.revokedAt(Time.NEVER));
        member.noticeDue |= !ranges.equals(member.revoking);
        member.revoking = ranges;
    }

    boolean ownersChanged() {
        return ownersChanged;
    }

    /** Returns the owners, for a write whose outcome goes to {@link #ownersStored}. */
    Owners ownersToStore() {
        ownersChanged = false;
        beingStored = unstored;
        record Tenure(long memberId, long firstRun) {}
        Map<Tenure, List<HashRange>> byTenure = new LinkedHashMap<>();
        for (RingMap.Piece<Lane> lane : lanes.pieces()) {
            if (lane.value().owner() != Lane.NO_OWNER) {
                Tenure tenure = new Tenure(lane.value().owner(), lane.value().firstRun());
                byTenure.computeIfAbsent(tenure, unused -> new ArrayList<>()).add(lane.range());
            }
        }
        List<Owners.Owner> owners = new ArrayList<>();
        byTenure.forEach((tenure, ranges) ->
                owners.add(new Owners.Owner(tenure.memberId(), tenure.firstRun(), Ranges.of(ranges))));
        return new Owners(nextRun + RUN_HEADROOM, owners);
    }

    void ownersStored(boolean success) {
        if (success) {
            unstored = unstored.minus(beingStored);
        } else {
            ownersChanged = true;
        }
        beingStored = Ranges.NONE;
    }

    // ---- Watermarks

    /** Returns whether that was news. */
    boolean acknowledge(Ranges ranges, Offset point) {
        return lanes.update(ranges, lane -> lane.acknowledgedTo(point));
    }

    /** Takes what a member says of its own lanes within the log, and ignores the rest. */
    void apply(Member<?> member, SegmentReport report, Offset logEnd, long nowMillis) {
        Ranges settled = report.seenNotice() >= member.stopNotice ? member.stopping : Ranges.NONE;
        member.stopping = member.stopping.minus(settled);
        lanes.update(settled, lane -> lane.dueAt(lane.watermark()));
        long oldestRun = nextRun;
        for (SegmentReport.Progress progress : report.progress()) {
            oldestRun = Math.min(oldestRun, progress.run());
            if (logEnd.isBefore(progress.acked().max(progress.handed()))) {
                continue;
            }
            Ranges valid = where(member.held.intersect(progress.ranges()), lane -> lane.firstRun() <= progress.run());
            if (acknowledge(valid, progress.acked())) {
                member.acknowledgedAtMillis = nowMillis;
            }
            lanes.update(valid.intersect(settled), lane -> lane.dueAt(lane.due().max(progress.handed())));
        }
        for (Requests.Retry retry : report.requests().retries()) {
            oldestRun = Math.min(oldestRun, retry.run());
        }
        for (Requests.PendingAck ack : report.requests().pendingAcks()) {
            for (SegmentReport.Progress progress : ack.progress()) {
                oldestRun = Math.min(oldestRun, progress.run());
            }
        }
        if (!report.progress().isEmpty()) {
            // The member will never speak of an older run again, so lanes that it gained at different times can merge.
            long firstRun = oldestRun;
            lanes.update(member.held, lane -> lane.countingFrom(firstRun));
        }
    }

    /** Moves the lanes that have acknowledged all they were sent past the entries that were not for them. */
    void skipForeignEntries(Run run) {
        lanes.update(run.ranges, lane -> lane.hasAcknowledged(run) ? lane.acknowledgedTo(run.next) : lane);
    }

    Offset lowestWatermark(Ranges ranges) {
        return in(ranges).stream()
                .map(lane -> lane.value().watermark())
                .reduce(Offset::min)
                .orElseThrow();
    }

    Watermarks watermarks() {
        RingMap<Offset> watermarks = new RingMap<>(Offset.START);
        lanes.pieces().forEach(lane -> watermarks.put(lane.range(), lane.value().watermark()));
        return new Watermarks(incarnation, watermarks.pieces()).fitted();
    }

    // ---- Runs

    /** Starts runs for those of these lanes that have none, each from where the application stopped. */
    void startRuns(Member<?> member, Ranges ranges) {
        Ranges ready = ranges.minus(member.flowing()).minus(member.stopping).minus(unstored);
        SortedMap<Offset, List<HashRange>> byStart = new TreeMap<>();
        for (RingMap.Piece<Lane> lane : in(ready)) {
            byStart.computeIfAbsent(lane.value().due(), unused -> new ArrayList<>())
                    .add(lane.range());
        }
        byStart.forEach((start, together) -> startRun(member, Ranges.of(together), start));
    }

    /** Replaces runs that have reached the same position by one, so that an entry travels to a member once. */
    void mergeRuns(Member<?> member) {
        Map<Offset, Run> byPosition = new HashMap<>();
        for (Run run : List.copyOf(member.runs)) {
            Run other = byPosition.put(run.next, run);
            if (other != null) {
                endRun(member, run);
                endRun(member, other);
                byPosition.put(run.next, startRun(member, run.ranges.union(other.ranges), run.next));
            }
        }
    }

    private Run startRun(Member<?> member, Ranges ranges, Offset start) {
        Run run = new Run(nextRun++, ranges, start);
        member.runs.add(run);
        member.noticeDue = true;
        return run;
    }

    private void endRun(Member<?> member, Run run) {
        member.runs.remove(run);
        lanes.update(run.ranges, lane -> lane.dueAt(lane.due().max(run.sent)));
    }
}
