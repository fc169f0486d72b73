package io.entrybuckets.broker.internal.pulsar.subscription;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.pulsar.catalog.ScalableCatalog;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.controller.internal.CoordinatorSettings;
import io.entrybuckets.controller.internal.SubscriptionCoordinator;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link SubscriptionCoordinator} while this segment is the topic's anchor. Pulsar gives a segment to one broker
 * at a time, and that is the whole election. Owned by the event loop.
 */
public final class CoordinatorHost implements SubscriptionCoordinator.Effects {
    private static final Logger LOG = LoggerFactory.getLogger(CoordinatorHost.class);
    private static final int RETRY_MILLIS = 100;

    private final Settings settings;
    private final Topics topics;
    private final long ownSegmentId;
    private final String name;
    private final EventLoop loop;
    private final CursorStore store;

    /** Each member's newest connection. */
    private final Map<Long, MemberConsumer> connections = new HashMap<>();

    /** The newest report of each member, until there is a coordinator to take it. */
    private final Map<Long, GroupReport> waiting = new LinkedHashMap<>();

    private @Nullable TopicLayout current;
    private @Nullable SubscriptionCoordinator coordinator;
    private boolean starting;

    public CoordinatorHost(
            Settings settings, Topics topics, long ownSegmentId, String name, EventLoop loop, CursorStore store) {
        this.settings = settings;
        this.topics = topics;
        this.ownSegmentId = ownSegmentId;
        this.name = name;
        this.loop = loop;
        this.store = store;
    }

    void onReport(MemberConsumer member, GroupReport report) {
        boolean first = !member.equals(connections.put(member.memberId(), member));
        if (coordinator == null) {
            if (first) {
                // Starting takes the metadata store, which may be slow. This shows at once that the NAR is here.
                member.tell(Assignment.NONE);
            }
            waiting.put(member.memberId(), report);
            startIfAnchor();
        } else {
            coordinator.onReport(member.memberId(), report, first, EventLoop.nowMillis());
        }
    }

    void onClosed(MemberConsumer member) {
        if (connections.remove(member.memberId(), member)) {
            waiting.remove(member.memberId());
            if (coordinator != null) {
                coordinator.onLeft(member.memberId(), EventLoop.nowMillis());
            }
        }
    }

    void onTopic(TopicLayout next) {
        current = next;
        if (!isAnchor()) {
            // Members see the same layout, and move to the new anchor by themselves.
            coordinator = null;
        } else if (coordinator != null) {
            coordinator.onLayout(next.layout(), EventLoop.nowMillis());
        } else {
            startIfAnchor();
        }
    }

    /** Returns whether there is such a member. Its lanes are free once it has heard, or when its lease ends. */
    public boolean evict(long memberId, Refusal refusal) {
        refuse(memberId, refusal);
        return coordinator != null && coordinator.onEvict(memberId, EventLoop.nowMillis());
    }

    public boolean rebalance() {
        if (coordinator != null) {
            coordinator.onRebalance(EventLoop.nowMillis());
        }
        return coordinator != null;
    }

    void onTick() {
        if (coordinator != null) {
            coordinator.onTick(EventLoop.nowMillis());
        }
    }

    long nextDeadlineMillis() {
        return coordinator == null ? Time.NEVER : coordinator.nextDeadlineMillis();
    }

    private boolean isAnchor() {
        return current != null && current.layout().anchor() == ownSegmentId;
    }

    private void startIfAnchor() {
        if (starting || waiting.isEmpty() || !isAnchor()) {
            return;
        }
        starting = true;
        long term = store.term() + 1;
        store.writeTerm(term).thenAccept(stored -> {
            Executor when = stored ? loop : loop.after(RETRY_MILLIS);
            when.execute(() -> {
                starting = false;
                if (stored && isAnchor()) {
                    start(term);
                } else {
                    startIfAnchor();
                }
            });
        });
    }

    private void start(long term) {

        Optional<ScalableCatalog> scalable = topics.scalable();
        CoordinatorSettings limits = new CoordinatorSettings(
                settings.get(Settings.Key.LEASE_MILLIS),
                settings.get(Settings.Key.MAX_MEMBERS),
                settings.get(Settings.Key.MAX_OWNERS_PER_BUCKET),
                settings.get(Settings.Key.REBUCKET_AFTER_MILLIS),
                scalable.map(ScalableCatalog::rebucketCooldownMillis).orElse(0L),
                scalable.map(ScalableCatalog::maxBucketsPerSegment).orElse(1),
                settings.isOn(Settings.Key.LOAD_BALANCING),
                settings.get(Settings.Key.STUCK_MEMBER_MILLIS));
        long now = EventLoop.nowMillis();
        SubscriptionCoordinator started = new SubscriptionCoordinator(
                limits, ownSegmentId, term, requireNonNull(current).layout(), this, now);
        coordinator = started;
        LOG.info("[{}] Coordinating the group, in term {}", name, term);
        waiting.forEach((memberId, report) -> started.onReport(memberId, report, true, now));
        waiting.clear();
    }

    @Override
    public void assign(long memberId, Assignment assignment) {
        MemberConsumer member = connections.get(memberId);
        if (member != null) {
            member.tell(assignment);
        }
    }

    @Override
    public void refuse(long memberId, Refusal refusal) {
        MemberConsumer member = connections.get(memberId);
        if (member != null) {
            member.refuse(refusal);
        }
    }

    @Override
    public void dropped(long memberId) {
        LOG.warn("[{}] Member {} has been silent for a lease, and leaves the group", name, Identity.label(memberId));
    }

    @Override
    public void rebucket(long segmentId, int buckets) {
        if (current != null && !current.isClassic()) {
            topics.scalable().orElseThrow().rebucket(current.name(), segmentId, buckets);
        }
    }
}
