package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.lanes.Occupancy;
import io.entrybuckets.broker.internal.lanes.Snapshot;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.wire.Birth;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Stuck;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Dispatcher;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.policies.data.stats.SubscriptionStatsImpl;
import org.apache.pulsar.common.protocol.Commands;
import org.apache.pulsar.common.protocol.Markers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves either stock consumers, with a stock dispatcher, or our members, with ours: whichever kind came first. */
final class SegmentSubscription extends PersistentSubscription {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentSubscription.class);

    private final SegmentTopic segment;
    private final Seeks seeks = new Seeks(this);
    private final Occupancy occupancy;

    /** Made when first needed, since most subscriptions are not ours. */
    private @Nullable Observer observer;

    private volatile boolean refusedAMember;

    SegmentSubscription(
            SegmentTopic segment,
            String name,
            ManagedCursor cursor,
            Boolean replicated,
            Map<String, String> properties) {
        super(segment, name, cursor, replicated, properties);
        this.segment = segment;
        occupancy = new Occupancy(segment.plugin().settings().dispatch(), EventLoop.nowMillis());
    }

    /** The one thread that owns our state of this subscription. */
    Executor thread() {
        return segment.getBrokerService().getTopicOrderedExecutor().chooseThread(segment.getName());
    }

    Seeks seeks() {
        return seeks;
    }

    Occupancy occupancy() {
        return occupancy;
    }

    /** Only on that thread. */
    Observer observer() {
        if (observer == null) {
            observer = new Observer(segment, this);
        }
        return observer;
    }

    /** Whether members have used it, or have been turned away because stock consumers had it. */
    boolean isWantedByMembers() {
        return refusedAMember || new CursorStore(this).hasOwners();
    }

    boolean hasHadMembers() {
        Map<String, String> stored = getCursor().getCursorProperties();
        return stored != null && stored.keySet().stream().anyMatch(CursorStore::isOurs);
    }

    /** Returns the {@link Birth} of a subscription, which may be missing, or one that cannot be ours. */
    static String birthOf(@Nullable Subscription subscription) {
        return subscription instanceof SegmentSubscription ours ? new CursorStore(ours).birth() : Birth.NONE;
    }

    CompletableFuture<Snapshot> snapshot() {
        Dispatcher present = getDispatcher();
        return CompletableFuture.supplyAsync(
                        () -> present instanceof BucketDispatcher ours
                                ? observer().snapshot(ours.members().toList(), ours.running())
                                : observer().snapshot(List.of(), null),
                        thread())
                .thenCompose(taken -> taken);
    }

    /** Pulsar prunes a sealed segment once this is 0. Its keys would then go on while a listener is still saving them. */
    @Override
    public long getNumberOfEntriesInBacklog(boolean precise) {
        long entries = super.getNumberOfEntriesInBacklog(precise);
        boolean retained = entries == 0
                && segment.isSealed()
                && occupancy.isRetained(EventLoop.nowMillis())
                && !new CursorStore(this).load().owners().owners().isEmpty();
        return retained ? 1 : entries;
    }

    @Override
    public CompletableFuture<Void> addConsumer(Consumer consumer) {
        return consumer instanceof MemberConsumer
                ? super.addConsumer(consumer)
                : afterOurLastWrite(() -> super.addConsumer(consumer));
    }

    @Override
    public CompletableFuture<Void> resetCursor(long timestamp) {
        return seeks.run(() -> afterOurLastWrite(() -> super.resetCursor(timestamp)));
    }

    @Override
    public CompletableFuture<Void> resetCursor(Position position) {
        return seeks.run(() -> afterOurLastWrite(() -> super.resetCursor(position)));
    }

    /** Pulsar's skip wipes the watermarks, so the faster lanes would repeat. Attached members have them stored anew. */
    @Override
    public CompletableFuture<Void> skipMessages(int entries) {
        return afterOurLastWrite(() -> {
            Optional<String> watermarks = CursorStore.watermarksKey(getCursor());
            return super.skipMessages(entries)
                    .thenRun(() -> watermarks
                            .filter(key -> getConsumers().isEmpty())
                            .ifPresent(key -> getCursor().putProperty(key, 0L)));
        });
    }

    /** Members that were merely disconnected would come back, and make the subscription again. */
    @Override
    public CompletableFuture<Void> deleteForcefully() {
        if (getDispatcher() instanceof BucketDispatcher ours) {
            Refusal refusal = new Refusal(
                    Refusal.Kind.DELETED,
                    "subscription " + getName() + " of " + segment.wholeTopic() + " has been deleted");
            ours.members().forEach(member -> member.refuse(refusal));
        }
        return super.deleteForcefully();
    }

    /** A replicated subscription learns from these which position in another cluster stands for one here. */
    void onSnapshotMarker(Entry marker) {
        try {
            ByteBuf bytes = marker.getDataBuffer().duplicate();
            Commands.skipMessageMetadata(bytes);
            processReplicatedSubscriptionSnapshot(Markers.parseReplicatedSubscriptionsSnapshot(bytes));
        } catch (IOException | RuntimeException e) {
            LOG.warn("[{}] Passing over the snapshot at {}: {}", this, marker.getPosition(), e.toString());
        }
    }

    /** Skips one message for an operator, whether or not members are attached. */
    synchronized CompletableFuture<?> skip(int hash, Offset after) {
        if (!(dispatcher instanceof BucketDispatcher) && !getConsumers().isEmpty()) {
            throw Actions.stockConsumersHave(getName());
        }
        if (getConsumers().isEmpty() && !new CursorStore(this).hasOwners()) {
            throw new Actions.Refused("No entry-buckets consumer has used subscription '" + getName()
                    + "' here, and a stock one would still get the message: use Pulsar's own skip.");
        }
        BucketDispatcher ours = oursInPlaceOf(dispatcher);
        dispatcher = ours;
        return ours.skip(hash, after);
    }

    /** A throttled write reports success at once and happens much later. We pace ourselves, and need the truth. */
    CompletableFuture<Void> unthrottled(Supplier<CompletableFuture<Void>> markDelete) {
        getCursor().setThrottleMarkDelete(0);
        try {
            return markDelete.get();
        } finally {
            getCursor()
                    .setThrottleMarkDelete(
                            segment.getManagedLedger().getConfig().getThrottleMarkDelete());
        }
    }

    /** Adds what Pulsar itself stores with every mark-delete position. */
    Map<String, Long> withPulsarsOwn(Map<String, Long> properties) {
        return mergeCursorProperties(properties);
    }

    /** Leaves out ours. Pulsar would copy them to new partitions, and refuse them from an operator who edits the rest. */
    @Override
    public @Nullable Map<String, String> getSubscriptionProperties() {
        Map<String, String> all = super.getSubscriptionProperties();
        if (all == null || all.keySet().stream().noneMatch(CursorStore::isOurs)) {
            return all;
        }
        Map<String, String> theirs = new HashMap<>(all);
        theirs.keySet().removeIf(CursorStore::isOurs);
        return theirs;
    }

    /** Members that have just left may still have watermarks on their way, which must not land on what comes next. */
    private CompletableFuture<Void> afterOurLastWrite(Supplier<CompletableFuture<Void>> next) {
        return getDispatcher() instanceof BucketDispatcher ours
                ? ours.stopped().thenCompose(done -> next.get())
                : next.get();
    }

    @Override
    protected Dispatcher reuseOrCreateDispatcher(@Nullable Dispatcher idle, Consumer consumer) {
        if (!(consumer instanceof MemberConsumer)) {
            return super.reuseOrCreateDispatcher(idle instanceof BucketDispatcher ? null : idle, consumer);
        }
        return oursInPlaceOf(idle);
    }

    private BucketDispatcher oursInPlaceOf(@Nullable Dispatcher idle) {
        if (idle instanceof BucketDispatcher ours) {
            return ours;
        }
        if (idle != null) {
            idle.close();
        }
        return new BucketDispatcher(segment, this);
    }

    @Override
    protected Optional<CompletableFuture<Void>> checkForConsumerCompatibilityErrorWithDispatcher(
            Dispatcher busy, Consumer consumer) {
        boolean member = consumer instanceof MemberConsumer;
        if (busy instanceof BucketDispatcher) {
            return member
                    ? Optional.empty()
                    : Optional.of(CompletableFuture.failedFuture(new BrokerServiceException.ConsumerBusyException(
                            "Subscription " + getName() + " is in use by entry-buckets consumers. Close them first,"
                                    + " or use another subscription name")));
        }
        if (member) {
            refusedAMember = true;
        }
        return member
                ? Optional.of(Admission.refuse(new Refusal(
                        Refusal.Kind.BUSY,
                        "subscription " + getName() + " of " + segment.wholeTopic()
                                + " is in use by stock consumers. Close them first, or use another subscription name")))
                : super.checkForConsumerCompatibilityErrorWithDispatcher(busy, consumer);
    }

    /** Leaves out control consumers, so that stats show one row for each member, unless one tells of a stuck member. */
    @Override
    public CompletableFuture<SubscriptionStatsImpl> getStatsAsync(GetStatsOptions options) {
        return super.getStatsAsync(options).thenApply(stats -> {
            stats.consumers.removeIf(consumer -> Identity.isIn(consumer.metadata)
                    && Identity.Role.CONTROL.name().equals(consumer.metadata.get(Identity.ROLE))
                    && !consumer.metadata.containsKey(Stuck.PROPERTY));
            return stats;
        });
    }
}
