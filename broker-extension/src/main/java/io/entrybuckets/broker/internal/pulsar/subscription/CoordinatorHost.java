package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.pulsar.catalog.ScalableCatalog;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.controller.internal.CoordinatorSettings;
import io.entrybuckets.controller.internal.Election;
import io.entrybuckets.controller.internal.SubscriptionCoordinator;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out what a segment's {@link Election} and its coordinator decide. Owned by the event loop. */
public final class CoordinatorHost implements Election.Host<MemberConsumer>, SubscriptionCoordinator.Effects {
    private static final Logger LOG = LoggerFactory.getLogger(CoordinatorHost.class);

    private final Settings settings;
    private final Topics topics;

    private final String name;
    private final EventLoop loop;
    private final CursorStore store;

    final Election<MemberConsumer> election;
    private @Nullable TopicLayout current;

    public CoordinatorHost(
            Settings settings, Topics topics, long ownSegmentId, String name, EventLoop loop, CursorStore store) {
        this.settings = settings;
        this.topics = topics;
        election = new Election<>(ownSegmentId, this);
        this.name = name;
        this.loop = loop;
        this.store = store;
    }

    void onTopic(TopicLayout next) {
        current = next;
        election.onLayout(next.layout(), EventLoop.nowMillis());
    }

    /** Returns whether there is such a member. Its lanes are free once it has heard, or when its lease ends. */
    public boolean evict(long memberId, Refusal refusal) {
        refuse(memberId, refusal);
        return election.coordinator()
                .map(running -> running.onEvict(memberId, EventLoop.nowMillis()))
                .orElse(false);
    }

    public boolean rebalance() {
        election.coordinator().ifPresent(running -> running.onRebalance(EventLoop.nowMillis()));
        return election.coordinator().isPresent();
    }

    @Override
    public void greet(MemberConsumer member, Assignment hello) {
        member.tell(hello);
    }

    @Override
    public long storedTerm() {
        return store.term();
    }

    @Override
    public void storeTerm(long term) {
        store.writeTerm(term)
                .thenAccept(stored -> loop.execute(() -> election.onTermStored(term, stored, EventLoop.nowMillis())));
    }

    @Override
    public SubscriptionCoordinator elect(long term, Layout layout, long nowMillis) {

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
        LOG.info("[{}] Coordinating the group, in term {}", name, term);
        return new SubscriptionCoordinator(limits, layout.anchor(), term, layout, this, nowMillis);
    }

    @Override
    public void assign(long memberId, Assignment assignment) {
        election.connectionOf(memberId).ifPresent(member -> member.tell(assignment));
    }

    @Override
    public void refuse(long memberId, Refusal refusal) {
        election.connectionOf(memberId).ifPresent(member -> member.refuse(refusal));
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
