package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.behind.KeysBehind;
import io.entrybuckets.client.internal.member.channel.Alarms;
import io.entrybuckets.client.internal.member.channel.Channel;
import io.entrybuckets.client.internal.member.channel.Link;
import io.entrybuckets.client.internal.member.channel.Transport;
import io.entrybuckets.client.internal.member.claims.Claims;
import io.entrybuckets.client.internal.member.claims.Gate;
import io.entrybuckets.client.internal.member.claims.Ownership;
import io.entrybuckets.client.internal.member.claims.Ownerships;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Passage;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Load;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.Omission;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One member of a group: it turns the coordinator's assignment into claims at each segment's dispatcher, and entries
 * into messages for the application.
 *
 * <p>One lock, held by the caller, owns it.
 *
 * @param <M> a message as the application gets it
 */
public final class Membership<M> {
    private static final int HEARTBEATS_PER_LEASE = 5;
    private static final int FIRST_HEARTBEAT_MILLIS = 200;
    /** Heartbeats carry the load, which should be fresh however long a lease is. */
    private static final int MAX_HEARTBEAT_MILLIS = 500;

    /** While all its segments rest, a member has no load to tell of. */
    private static final int RESTING_HEARTBEATS_PER_LEASE = 2;

    private final MemberSettings settings;
    private final Transport transport;
    private final Inbox<M> inbox;
    private final Gate gate = new Gate();
    private final Alarms alarms;
    private final Ownerships ownership = new Ownerships();
    private final SortedMap<Long, SegmentSession<M>> sessions = new TreeMap<>();
    private final Channel control;

    /** The segments that have not said hello, and those in which not all that is claimed flows. */
    private final Set<Long> ungreeted = new HashSet<>();

    private final Set<Long> unsettled = new HashSet<>();

    private Gate.Plan plan = Gate.Plan.NONE;

    private Layout layout;
    private Assignment assignment = Assignment.NONE;
    private @Nullable GroupReport reported;
    private long heartbeatAtMillis = Time.NEVER;
    private @Nullable Load load;
    private boolean measuring;
    private long ownershipDueAtMillis = Time.NEVER;
    private long sessionNumbers;
    private boolean joined;

    /** When the member counts as joined even if some segment has not answered. */
    private long joinByMillis = Time.NEVER;

    private boolean resigned;
    private boolean closed;

    public Membership(MemberSettings settings, Layout layout, Inbox<M> inbox, Transport transport) {
        this.inbox = inbox;
        sessionNumbers = settings.firstSession();
        this.settings = settings;
        this.layout = layout;
        this.transport = transport;

        alarms = new Alarms(transport);
        control = new Channel(transport, Identity.Role.CONTROL, layout.anchor(), Ranges.ALL);
    }

    // ---- The application

    /** Returns what the application must be told of its keys before it gets another message, or null. */
    public Ownership.@Nullable Change nextChange() {
        long nowMillis = transport.nowMillis();
        return closed ? ownership.last(false, nowMillis) : ownership.next(nowMillis);
    }

    /** As {@link #nextChange}, for a consumer that is closing or has failed: until it has been told of all its keys. */
    public Ownership.@Nullable Change lastChange(boolean graceful) {
        return ownership.last(graceful && !closed, transport.nowMillis());
    }

    /** Whether it has been closed, and the application has nothing more to hear of it. */
    public boolean isOver() {
        return closed && nextChange() == null;
    }

    /** The application has returned from being told. */
    public void onTold(Ownership.Change change, long nowMillis) {
        ownership.onTold(change);
        SegmentSession<M> session = sessions.get(change.partition());
        if (!closed && session != null && isClassic()) {
            review(session, nowMillis);
            updateOwnership(session, nowMillis);
        } else if (!closed) {
            reconcile(nowMillis);
        }
    }

    public List<RangeState> describe(long nowMillis) {
        List<RangeState> states = new ArrayList<>();
        sessions.forEach((id, session) -> session.describe(assignment.rangesOf(id), states, nowMillis));
        return states;
    }

    /** Whether the member is in touch with every dispatcher that it needs. */
    public boolean isConnected(long nowMillis) {
        return sessions.values().stream()
                .allMatch(session -> session.claims.claimed().isEmpty() || session.isInTouch(nowMillis));
    }

    public boolean hasTooManyBehind() {
        return sessions.values().stream().anyMatch(session -> session.keys.isCrowded());
    }

    /** The subscription has been moved, so whatever is prefetched is from before. */
    public void onSeek(long nowMillis) {
        sessions.values().forEach(session -> session.restart(nowMillis));
    }

    /** Leaves the group, and so gives up every lane but those in which the application is still at work. */
    public void resign(long nowMillis) {
        if (!closed && !resigned) {
            resigned = true;
            if (settings.graceMillis() == 0) {
                // A stable id is kept, so that its next consumer is refused while these handlers run.
                control.close();
            }
            assignment = new Assignment(assignment.epoch(), new TreeMap<>(), 0, assignment.leaseMillis());
            reconcile(nowMillis);
            // A consumer that has failed counts no more entries, and a new session that claims nothing gets none.
            sessions.values().forEach(session -> session.restart(nowMillis));
        }
    }

    public void close(long nowMillis) {
        if (!closed) {
            closed = true;
            inbox.ackQueue.settle(nowMillis);
            sessions.values().forEach(session -> session.close(nowMillis));
            sessions.clear();
            control.close();
        }
    }

    // ---- The network

    public void onLayout(Layout next, long nowMillis) {
        if (closed || next.epoch() <= layout.epoch()) {
            return;
        }
        if (next.anchor() != layout.anchor() && !resigned) {
            control.change(next.anchor(), Ranges.ALL);
        }
        layout = next;
        gate.forgetPruned(next);
        reconcile(nowMillis);
    }

    public void onAttached(long segmentId, Link link, long nowMillis) {
        SegmentSession<M> session = sessions.get(segmentId);
        if (!closed && !resigned && control.onAttached(link, nowMillis)) {
            transport.wakeAt(control.nextDeadlineMillis());
            heartbeat(nowMillis);
        } else if (session != null) {
            session.onAttached(link, nowMillis);
            track(session);
        }
    }

    public void onDetached(long segmentId, Link link, long nowMillis) {
        SegmentSession<M> session = sessions.get(segmentId);
        if (!control.onDetached(link) && session != null) {
            session.onDetached(link, nowMillis);
            track(session);
        }
    }

    public void onNotice(long segmentId, Link link, Notice notice, long nowMillis) {
        SegmentSession<M> session = sessions.get(segmentId);
        if (closed) {
            return;
        } else if (notice instanceof Assignment next && control.isCurrent(link) && !resigned) {
            onAssignment(next, nowMillis);
        } else if (notice instanceof SegmentNotice state && session != null) {
            onState(session, link, state, nowMillis);
        } else if (notice instanceof Omission omission && session != null) {
            session.onOmission(link, omission);
        }
    }

    private void onState(SegmentSession<M> session, Link link, SegmentNotice state, long nowMillis) {
        long metAtMillis = session.metAtMillis();
        boolean moved = session.onNotice(link, state, nowMillis);
        if (moved) {
            gate.onSeek(nowMillis);
        }
        boolean learned = state.sealed()
                && state.equals(session.notice())
                && gate.learn(session.segmentId, state.finished(), session.passage(), session.trueAsOfMillis(state));
        if (learned || (!isClassic() && (moved || metAtMillis != session.metAtMillis()))) {
            Gate.Plan before = plan;
            reconcile(id -> id == session.segmentId || plan.differsFrom(before, id), nowMillis);
            return;
        }
        review(session, nowMillis);
        if (settings.tracksOwnership() && session.claims.hasNews()) {
            updateOwnership(session, nowMillis);
        }
        trackSettling(nowMillis);
        checkJoined(nowMillis);
    }

    /** Whether every segment is a partition, so that none has to do with another. */
    private boolean isClassic() {
        return layout.segments().lastKey() < layout.partitions();
    }

    public void onEntry(long segmentId, Link link, long run, int count, Batch<M> batch, long nowMillis) {
        SegmentSession<M> session = sessions.get(segmentId);
        if (session != null) {
            session.onEntry(link, run, count, batch, nowMillis);
        }
    }

    /** Throws what joining the chunks throws. */
    public void onChunk(long segmentId, Link link, long run, int count, Chunk<M> chunk, long nowMillis) {
        SegmentSession<M> session = sessions.get(segmentId);
        if (session != null) {
            session.onChunk(link, run, count, chunk, nowMillis);
        }
    }

    public void onTick(long nowMillis) {
        if (closed) {
            return;
        }
        control.onTick(nowMillis);
        inbox.ackQueue.flush(nowMillis);
        inbox.turns.onTime(nowMillis);
        if (ownershipDueAtMillis <= nowMillis) {
            reconcile(nowMillis);
        }
        for (long id : alarms.takeDue(nowMillis)) {
            SegmentSession<M> session = sessions.get(id);
            if (session != null) {
                session.onTick(nowMillis);
            }
        }
        if (heartbeatAtMillis <= nowMillis) {
            measureLoad(nowMillis);
            heartbeat(nowMillis);
            if (!assignment.segments().isEmpty()
                    && assignment.segments().lastKey() > layout.segments().lastKey()) {
                transport.refreshLayout();
            }
        }
        checkJoined(nowMillis);
        transport.wakeAt(LongStream.of(
                        heartbeatAtMillis,
                        joinByMillis,
                        ownershipDueAtMillis,
                        inbox.turns.nextDueMillis(),
                        alarms.nextMillis(),
                        control.nextDeadlineMillis())
                .min()
                .orElseThrow());
    }

    private void onAssignment(Assignment next, long nowMillis) {
        control.onNotice();
        if (next.epoch().isAfter(assignment.epoch())) {
            assignment = next;
            measuring = false;
            load = null;
            reconcile(nowMillis);
        }
        // One without a lease says only that the coordinator is starting.
        if (!joined && next.leaseMillis() > 0) {
            joinByMillis = Math.min(joinByMillis, nowMillis + Channel.HELLO_TIMEOUT_MILLIS);
            transport.wakeAt(joinByMillis);
        }
        checkJoined(nowMillis);
    }

    /** Makes the sessions and their claims match the assignment, the layout and the gate. */
    private void reconcile(long nowMillis) {
        reconcile(id -> true, nowMillis);
    }

    /** {@code affected} tests a segment once the new plan is made. */
    private void reconcile(LongPredicate affected, long nowMillis) {
        plan = gate.plan(
                layout,
                assignment.segments(),
                id -> sessions.containsKey(id) ? sessions.get(id).metAtMillis() : Time.NEVER);
        Stream.concat(plan.passages().keySet().stream(), plan.awaited().keySet().stream())
                .filter(id -> !sessions.containsKey(id))
                .sorted()
                .forEach(id -> sessions.computeIfAbsent(
                        id,
                        unused -> new SegmentSession<>(
                                id,
                                assignment.rangesOf(id),
                                transport,
                                alarms,
                                settings,
                                inbox,
                                () -> ++sessionNumbers)));
        sessions.values().stream()
                .filter(session -> affected.test(session.segmentId))
                .toList()
                .forEach(session -> review(session, nowMillis));
        if (settings.tracksOwnership()) {
            updateOwnership(nowMillis);
        }
        trackSettling(nowMillis);
        if (!groupReport().equals(reported)) {
            heartbeat(nowMillis);
        }
        checkJoined(nowMillis);
    }

    /** Makes one session match the plan. */
    private void review(SegmentSession<M> session, long nowMillis) {
        long id = session.segmentId;
        boolean needed = plan.passages().containsKey(id) || plan.awaited().containsKey(id);
        if (!layout.segments().containsKey(id) || (!needed && session.isIdle() && !session.claims.hasNewsOfLoss())) {
            sessions.remove(id);
            ungreeted.remove(id);
            unsettled.remove(id);
            session.close(nowMillis);
        } else {
            session.want(
                    assignment.epoch(),
                    assignment.rangesOf(id),
                    plan.passages().getOrDefault(id, Passage.NONE),
                    settings.prefetchBytes() / Math.max(1, plan.passages().size()),
                    nowMillis);
            session.wantNoticeSince(plan.awaited().getOrDefault(id, Time.LONG_AGO), nowMillis);
            track(session);
        }
    }

    private void track(SegmentSession<M> session) {
        KeysBehind.put(ungreeted, session.segmentId, !session.channel.isGreeted());
        KeysBehind.put(unsettled, session.segmentId, !session.isSettled());
    }

    private void updateOwnership(long nowMillis) {
        List<Claims> claims =
                sessions.values().stream().map(session -> session.claims).toList();
        ownershipDueAtMillis = ownership.update(layout, assignment, gate, claims, nowMillis);
        transport.wakeAt(ownershipDueAtMillis);
    }

    /** Looks at the keys that one segment has a say in. */
    private void updateOwnership(SegmentSession<M> changed, long nowMillis) {
        long id = changed.segmentId;
        if (isClassic()) {
            Map<Long, Claims> its = sessions.containsKey(id) ? Map.of(id, changed.claims) : Map.of();
            ownershipDueAtMillis =
                    Math.min(ownershipDueAtMillis, ownership.update(id, layout, assignment, gate, its, nowMillis));
            transport.wakeAt(ownershipDueAtMillis);
        } else {
            updateOwnership(nowMillis);
        }
    }

    /** Waiting for the segments' hellos lets {@code subscribe} fail for a segment that stock consumers hold. */
    private void checkJoined(long nowMillis) {
        if (joinByMillis != Time.NEVER && (joinByMillis <= nowMillis || ungreeted.isEmpty())) {
            joined = true;
            joinByMillis = Time.NEVER;
            transport.joined();
        }
    }

    /** A member that still waits for a handover looks idle, and must not be given more for it. */
    private void trackSettling(long nowMillis) {
        boolean settled = settings.reportsLoad() && !inbox.paused && unsettled.isEmpty();
        if (!settled) {
            load = null;
        } else if (!measuring) {
            inbox.meter.startPeriod(nowMillis);
        }
        measuring = settled;
    }

    private void measureLoad(long nowMillis) {
        trackSettling(nowMillis);
        Load measured = measuring
                ? inbox.meter.measure(
                        layout, assignment, inbox.queuedMillis(nowMillis), heartbeatMillis() / 2, nowMillis)
                : null;
        if (measured != null) {
            load = measured;
            inbox.meter.startPeriod(nowMillis);
        }
    }

    private void heartbeat(long nowMillis) {
        reported = groupReport();
        long stuckMillis = inbox.stuckMillis(nowMillis);
        Stuck stuck = stuckMillis >= Math.max(1, assignment.leaseMillis())
                ? new Stuck(stuckMillis, unacknowledgedBuckets())
                : null;
        control.send(new GroupReport(
                assignment, reported.finished(), reported.unfinished(), load, stuck, settings.graceMillis()));
        // On the clock's own beat, so that the members in one process wake it together.
        int restMillis = assignment.leaseMillis() / RESTING_HEARTBEATS_PER_LEASE;
        heartbeatAtMillis = restMillis > 0 && alarms.nextMillis() == Time.NEVER
                ? nowMillis + restMillis - Math.floorMod(nowMillis, restMillis)
                : nowMillis + heartbeatMillis();
        transport.wakeAt(heartbeatAtMillis);
    }

    private SortedMap<Long, Ranges> unacknowledgedBuckets() {
        SortedMap<Long, Ranges> buckets = new TreeMap<>();
        sessions.forEach((id, session) -> {
            Layout.Segment segment = requireNonNull(layout.segments().get(id));
            Stream.concat(
                            inbox.heldIn(session).map(delivery -> delivery.stamp),
                            session.keys.hashesOut().mapToObj(hash -> new HashRange(hash, hash)))
                    .forEach(held -> buckets.merge(
                            id,
                            Ranges.of(
                                    segment.bucketAt(held.start()).start(),
                                    segment.bucketAt(held.end()).end()),
                            Ranges::union));
        });
        return buckets;
    }

    private int heartbeatMillis() {
        int leaseMillis = assignment.leaseMillis();
        return leaseMillis > 0
                ? Math.min(MAX_HEARTBEAT_MILLIS, leaseMillis / HEARTBEATS_PER_LEASE)
                : FIRST_HEARTBEAT_MILLIS;
    }

    private GroupReport groupReport() {
        Set<Long> unfinished = new TreeSet<>();
        sessions.forEach((id, session) -> {
            SegmentNotice notice = session.notice();
            if (notice != null && notice.sealed() && !notice.finished().isAll()) {
                unfinished.add(id);
            }
        });
        return new GroupReport(assignment, gate.whollyFinished(), unfinished);
    }
}
