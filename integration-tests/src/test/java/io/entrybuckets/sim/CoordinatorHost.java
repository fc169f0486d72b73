package io.entrybuckets.sim;

import io.entrybuckets.controller.internal.SubscriptionCoordinator;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Runs the real coordinator while its segment is the anchor, once its term is stored. */
final class CoordinatorHost implements SubscriptionCoordinator.Effects {
    private static final int RETRY_MILLIS = 100;

    private final World world;
    private final Activation activation;
    private final long segmentId;
    private final Map<Long, Connection> connections = new HashMap<>();
    private final Map<Long, GroupReport> waiting = new LinkedHashMap<>();
    private Layout layout;
    private SubscriptionCoordinator coordinator;
    private boolean starting;

    CoordinatorHost(World world, Activation activation) {
        this.world = world;
        this.activation = activation;
        segmentId = activation.loaded.segment.id;
    }

    void onReport(Connection from, GroupReport report) {
        boolean first = !from.equals(connections.put(from.memberId(), from));
        if (coordinator == null) {
            waiting.put(from.memberId(), report);
            startIfAnchor();
        } else {
            coordinator.onReport(from.memberId(), report, first, activation.nowMillis());
        }
    }

    void onClosed(Connection connection) {
        if (connections.remove(connection.memberId(), connection)) {
            waiting.remove(connection.memberId());
            if (coordinator != null) {
                coordinator.onLeft(connection.memberId(), activation.nowMillis());
            }
        }
    }

    void onLayout(Layout next) {
        layout = next;
        if (!isAnchor()) {
            coordinator = null;
        } else if (coordinator != null) {
            coordinator.onLayout(layout, activation.nowMillis());
        } else {
            startIfAnchor();
        }
    }

    void withCoordinator(Consumer<SubscriptionCoordinator> action) {
        if (coordinator != null) {
            action.accept(coordinator);
        }
    }

    void onTick() {
        if (coordinator != null) {
            coordinator.onTick(activation.nowMillis());
        }
    }

    long nextDeadlineMillis() {
        return coordinator == null ? Time.NEVER : coordinator.nextDeadlineMillis();
    }

    private boolean isAnchor() {
        return layout != null && layout.anchor() == segmentId;
    }

    private void startIfAnchor() {
        if (starting || waiting.isEmpty() || !isAnchor()) {
            return;
        }
        starting = true;
        long term = activation.loaded.store.read().term() + 1;
        activation.write(
                cursor -> cursor.withTerm(term),
                stored -> activation.executeAfter(stored ? 0 : RETRY_MILLIS, () -> {
                    starting = false;
                    if (stored && isAnchor()) {
                        start(term);
                    } else {
                        startIfAnchor();
                    }
                }));
    }

    private void start(long term) {
        long now = activation.nowMillis();
        coordinator = new SubscriptionCoordinator(world.scenario.coordinator(), segmentId, term, layout, this, now);
        waiting.forEach((memberId, report) -> coordinator.onReport(memberId, report, true, now));
        waiting.clear();
    }

    @Override
    public void assign(long memberId, Assignment assignment) {
        Connection connection = connections.get(memberId);
        if (connection != null) {
            connection.tell(assignment);
        }
    }

    @Override
    public void refuse(long memberId, Refusal refusal) {
        throw new Violation(Violation.Promise.LIVENESS, "m" + memberId + " was refused: " + refusal.reason());
    }

    @Override
    public void dropped(long memberId) {
        world.trace(() -> activation.loaded + " drops m" + memberId + " from the group");
    }

    @Override
    public void rebucket(long id, int buckets) {
        world.scheduler.after(world.storageMillis(), () -> world.topic.rebucket(id, buckets));
    }
}
