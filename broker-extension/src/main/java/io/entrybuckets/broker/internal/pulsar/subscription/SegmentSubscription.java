package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.lanes.ReadKind;
import io.entrybuckets.broker.internal.lanes.stored.MarkProperties;
import io.entrybuckets.broker.internal.members.Occupancy;
import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.OwnershipProof;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.broker.internal.status.Standing;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Dispatcher;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.policies.data.stats.SubscriptionStatsImpl;
import org.jspecify.annotations.Nullable;

/** Serves either stock consumers, with a stock dispatcher, or our members, with ours: whichever kind came first. */
public final class SegmentSubscription extends PersistentSubscription implements BucketSubscription {

    private final Plugin plugin;
    private final Segment segment;
    private final Admission admission;
    private final Seeks seeks = new Seeks(this);
    private final Occupancy occupancy;

    /** Made when first needed, since most subscriptions are not ours. */
    private @Nullable Observer observer;

    private volatile boolean refusedAMember;

    public SegmentSubscription(
            Plugin plugin,
            Segment segment,
            Admission admission,
            String name,
            ManagedCursor cursor,
            Boolean replicated,
            Map<String, String> properties) {
        super(segment.topic(), name, cursor, replicated, properties);
        this.plugin = plugin;
        this.segment = segment;
        this.admission = admission;
        occupancy = new Occupancy(plugin.settings().leases(), EventLoop.nowMillis());
    }

    @Override
    public Segment segment() {
        return segment;
    }

    @Override
    public Seeks seeks() {
        return seeks;
    }

    @Override
    public int leaseMillis() {
        return plugin.settings().get(Settings.Key.LEASE_MILLIS);
    }

    Occupancy occupancy() {
        return occupancy;
    }

    @Override
    public Observer observer() {
        if (observer == null) {
            observer = new Observer(this, leaseMillis());
        }
        return observer;
    }

    @Override
    public LogReader newReader(ReadKind kind, EventLoop loop, LogReader.Listener listener) {
        return new LogReader(kind, segment, this, loop, listener);
    }

    Activation activate(BucketDispatcher ours, CompletableFuture<Void> predecessorStopped) {
        return new Activation(plugin, admission, this, ours, predecessorStopped);
    }

    OwnershipProof newOwnershipProof() {
        return new OwnershipProof(segment, plugin.barrier());
    }

    CompletableFuture<Void> markDelete(Position position, Map<String, Long> properties) {
        return BrokerVersion.RUNNING.markDelete(this, position, properties, this::mergeCursorProperties);
    }

    @Override
    public boolean isOurs() {
        Dispatcher present = getDispatcher();
        return present == null ? new CursorStore(this).hasOwners() : present instanceof BucketDispatcher;
    }

    @Override
    public boolean hasStockConsumers() {
        Dispatcher present = getDispatcher();
        return present != null && !(present instanceof BucketDispatcher) && present.isConsumerConnected();
    }

    @Override
    public boolean isWantedByMembers() {
        return refusedAMember || new CursorStore(this).hasOwners();
    }

    @Override
    public boolean hasHadMembers() {
        Map<String, String> stored = getCursor().getCursorProperties();
        return stored != null && stored.keySet().stream().anyMatch(CursorStore::isOurs);
    }

    @Override
    public void wake() {
        if (getDispatcher() instanceof BucketDispatcher ours) {
            ours.wake();
        }
    }

    @Override
    public CompletableFuture<Boolean> coordinate(Predicate<CoordinatorHost> action) {
        return getDispatcher() instanceof BucketDispatcher ours
                ? ours.coordinate(action)
                : CompletableFuture.completedFuture(false);
    }

    @Override
    public CompletableFuture<Snapshot> snapshot(OptionalInt located) {
        Dispatcher present = getDispatcher();
        return CompletableFuture.supplyAsync(
                        () -> present instanceof BucketDispatcher ours
                                ? observer().snapshot(ours.members().toList(), ours.running(), located)
                                : observer().snapshot(List.of(), null, located),
                        segment.thread())
                .thenCompose(taken -> taken);
    }

    @Override
    public CompletableFuture<Standing> standing() {
        Dispatcher present = getDispatcher();
        return CompletableFuture.supplyAsync(
                () -> observer().standing(present instanceof BucketDispatcher ours ? ours.running() : null),
                segment.thread());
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
            Map<String, Long> watermarks = MarkProperties.oursAmong(getCursor().getProperties());
            return super.skipMessages(entries).thenRun(() -> {
                if (getConsumers().isEmpty()) {
                    watermarks.forEach(getCursor()::putProperty);
                }
            });
        });
    }

    /** Members that were merely disconnected would come back, and make the subscription again. */
    @Override
    public CompletableFuture<Void> deleteForcefully() {
        if (getDispatcher() instanceof BucketDispatcher ours) {
            ours.refuseAll(new Refusal(
                    Refusal.Kind.DELETED,
                    "subscription " + getName() + " of " + segment.wholeTopic() + " has been deleted"));
        }
        return super.deleteForcefully();
    }

    @Override
    public synchronized CompletableFuture<Boolean> skip(Skip skip) {
        if (!(dispatcher instanceof BucketDispatcher) && !getConsumers().isEmpty()) {
            throw Refused.stockConsumersHave(getName());
        }
        if (getConsumers().isEmpty() && !new CursorStore(this).hasOwners()) {
            throw new Refused("No entry-buckets consumer has used subscription '" + getName()
                    + "' here, and a stock one would still get the message: use Pulsar's own skip.");
        }
        BucketDispatcher ours = oursInPlaceOf(dispatcher);
        dispatcher = ours;
        return ours.skip(skip);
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
        return new BucketDispatcher(plugin.settings(), this);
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
