package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Load;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** A coordinator with a clock, and members that apply only epochs above their own, as the client does. */
final class Harness implements SubscriptionCoordinator.Effects {
    static final int LEASE = 5_000;
    static final int MAX_MEMBERS = 20;
    static final int REBUCKET_AFTER = 30_000;
    static final int COOLDOWN = 60_000;
    static final CoordinatorSettings SETTINGS =
            new CoordinatorSettings(LEASE, MAX_MEMBERS, 2, REBUCKET_AFTER, COOLDOWN, 16, true, 60_000);

    /** What each live member has applied. */
    final SortedMap<Long, Assignment> members = new TreeMap<>();

    /** The effects of the last event. */
    final Map<Long, Assignment> sent = new TreeMap<>();

    final Map<Long, Refusal> refused = new TreeMap<>();
    final List<Long> dropped = new ArrayList<>();
    final List<RebucketPolicy.Request> rebuckets = new ArrayList<>();

    /** Negative, as a monotonic clock may be. */
    long now = -1_000_000;

    Layout layout;
    SubscriptionCoordinator coordinator;
    private final CoordinatorSettings settings;

    Harness(Layout layout) {
        this(layout, SETTINGS);
    }

    Harness(Layout layout, CoordinatorSettings settings) {
        this.layout = layout;
        this.settings = settings;
        startCoordinator(0, 1);
    }

    void startCoordinator(long anchor, long term) {
        coordinator = new SubscriptionCoordinator(settings, anchor, term, layout, this, now);
    }

    void connect(long... ids) {
        for (long id : ids) {
            report(id, true, Set.of(), Set.of());
        }
    }

    void connectHolding(long id, Assignment held) {
        members.put(id, held);
        connect(id);
    }

    void heartbeat(long id) {
        report(id, false, Set.of(), Set.of());
    }

    void report(long id, boolean first, Set<Long> finished, Set<Long> unfinished) {
        sent.clear();
        members.putIfAbsent(id, Assignment.NONE);
        coordinator.onReport(id, new GroupReport(members.get(id), finished, unfinished), first, now);
    }

    void report(long id, Load load, Stuck stuck) {
        sent.clear();
        coordinator.onReport(id, new GroupReport(members.get(id), Set.of(), Set.of(), load, stuck, 0), false, now);
    }

    void leave(long id) {
        sent.clear();
        members.remove(id);
        coordinator.onLeft(id, now);
    }

    void change(Layout next) {
        sent.clear();
        layout = next;
        coordinator.onLayout(next, now);
    }

    /** Lets time pass with no report, ticking only when the coordinator asked for it. */
    void pass(long millis) {
        sent.clear();
        long end = now + millis;
        while (coordinator.nextDeadlineMillis() <= end) {
            now = Math.max(now, coordinator.nextDeadlineMillis());
            coordinator.onTick(now);
            if (coordinator.nextDeadlineMillis() <= now) {
                throw new AssertionError("a tick left its deadline in the past");
            }
        }
        now = end;
    }

    /** Lets time pass while every live member reports once a second. */
    void run(long millis) {
        for (long left = millis; left > 0; left -= 1_000) {
            List.copyOf(members.keySet()).forEach(this::heartbeat);
            pass(Math.min(left, 1_000));
        }
    }

    Group group() {
        SortedMap<Long, SortedMap<Long, Ranges>> holdings = new TreeMap<>();
        members.forEach((id, assignment) -> holdings.put(id, assignment.segments()));
        return new Group(holdings);
    }

    @Override
    public void assign(long memberId, Assignment assignment) {
        if (sent.put(memberId, assignment) != null) {
            throw new AssertionError("two assignments for member " + memberId + " from one event");
        }
        members.computeIfPresent(memberId, (id, own) -> assignment.epoch().isAfter(own.epoch()) ? assignment : own);
    }

    @Override
    public void refuse(long memberId, Refusal refusal) {
        refused.put(memberId, refusal);
        members.remove(memberId);
    }

    @Override
    public void dropped(long memberId) {
        dropped.add(memberId);
    }

    @Override
    public void rebucket(long segmentId, int buckets) {
        rebuckets.add(new RebucketPolicy.Request(segmentId, buckets));
    }
}
