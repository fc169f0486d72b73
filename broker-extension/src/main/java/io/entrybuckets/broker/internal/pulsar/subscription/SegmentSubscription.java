package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.singly.Inheritance;
import io.entrybuckets.broker.internal.lanes.singly.Omissions;
import io.entrybuckets.broker.internal.lanes.stored.MarkProperties;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.members.Occupancy;
import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.ManyGaps;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.OwnershipProof;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.broker.internal.status.Holdups;
import io.entrybuckets.broker.internal.status.Question;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.broker.internal.status.Standing;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Stuck;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.bookkeeper.mledger.util.ManagedLedgerUtils;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Dispatcher;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.policies.data.stats.SubscriptionStatsImpl;
import org.jspecify.annotations.Nullable;

/**
 * Has either a dispatcher of Pulsar's own, or ours. Ours serves members, and stock Key_Shared consumers where an operator has asked for
 * that. Otherwise the kind of consumer that came first decides.
 */
public final class SegmentSubscription extends PersistentSubscription implements BucketSubscription {

    private final Plugin plugin;
    private final Segment segment;
    private final Admission admission;
    private final Seeks seeks = new Seeks(this);
    private final SoughtIds soughtIds;
    private final DamagedBatches damagedBatches = new DamagedBatches();
    private final AtomicReference<CompletableFuture<Void>> nextWrite = new AtomicReference<>(new CompletableFuture<>());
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
        soughtIds = new SoughtIds(CursorStore.soughtIn(cursor));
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

    SoughtIds soughtIds() {
        return soughtIds;
    }

    DamagedBatches damagedBatches() {
        return damagedBatches;
    }

    /** Nothing reads through the durable cursor, but the cache and the stats go by its read position. */
    void showReadTo(Offset point) {
        getCursor().seek(Offsets.firstFrom(segment.ledger(), point));
    }

    Occupancy occupancy() {
        return occupancy;
    }

    @Override
    public Observer observer() {
        if (observer == null) {
            observer = new Observer(this, plugin);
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
        return BrokerVersion.RUNNING
                .markDelete(this, position, properties, this::mergeCursorProperties)
                .thenRun(() -> {
                    new PulsarAcks(this).forgetDeleted();
                    nextWrite.getAndSet(new CompletableFuture<>()).complete(null);
                });
    }

    /** Goes past the subscription's stats and replication. */
    CompletableFuture<Void> markDeleteInCursor(Position position, Map<String, Long> properties) {
        return ManagedLedgerUtils.markDelete(getCursor(), position, mergeCursorProperties(properties));
    }

    @Override
    public CompletableFuture<Void> nextWrite() {
        return Objects.requireNonNull(nextWrite.get());
    }

    @Override
    public CompletableFuture<Void> prepareToClose() {
        if (!segment.servesKeyShared(getName()) || !(getDispatcher() instanceof BucketDispatcher ours)) {
            return CompletableFuture.completedFuture(null);
        }
        return ours.storeAndDisconnect()
                .thenComposeAsync(
                        answered -> answered || !ManyGaps.areIn(getCursor())
                                ? CompletableFuture.completedFuture(null)
                                : ManyGaps.closeWithoutBookie(getCursor()),
                        segment.thread());
    }

    @Override
    public Omissions<ByteBuf> omissions() {
        Watermarks stored = new CursorStore(this).load().watermarks();
        return new Omissions<>(
                new Inheritance(stored == null ? List.of() : stored.parts().bequests()),
                new PulsarAcks(this),
                DispatchHost::slicingOf);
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
    public boolean isUsedAsKeyShared() {
        if (!getConsumers().isEmpty()) {
            return getConsumers().stream().anyMatch(KeySharedConsumer.class::isInstance);
        }
        Watermarks stored = new CursorStore(this).load().watermarks();
        return stored != null && stored.parts().spreadFrom() != null;
    }

    @Override
    public synchronized void followOptIn() {
        boolean served = segment.servesKeyShared(getName());
        Dispatcher present = getDispatcher();
        boolean wrong = present instanceof BucketDispatcher ours
                ? ours.isAtOddsWith(served)
                : served
                        && getConsumers().stream()
                                .anyMatch(
                                        stock -> KeySharedConsumer.canServe(stock.subType(), stock.getKeySharedMeta()));
        if (wrong) {
            present.disconnectAllConsumers().thenRun(present::resetCloseFuture);
        }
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
    public CompletableFuture<Snapshot> snapshot(Question question) {
        Dispatcher present = getDispatcher();
        return CompletableFuture.supplyAsync(
                        () -> observer().snapshot(present instanceof BucketDispatcher ours ? ours : null, question),
                        segment.thread())
                .thenCompose(taken -> taken);
    }

    @Override
    public void recordHistory(long atMillis) {
        long published = segment.topic().getMsgInCounter();
        CompletableFuture<Long> lag = getCursor().getNumberOfEntriesInBacklog(false) == 0
                ? CompletableFuture.completedFuture(0L)
                : snapshot(Question.FOR_HISTORY)
                        .thenApply(taken -> taken.demand().lagMessages());
        lag.thenAcceptAsync(messages -> observer().history().record(atMillis, published, messages), segment.thread());
    }

    @Override
    public CompletableFuture<Standing> standing() {
        Dispatcher present = getDispatcher();
        return CompletableFuture.supplyAsync(
                () -> observer().standing(present instanceof BucketDispatcher ours ? ours.running() : null),
                segment.thread());
    }

    @Override
    public CompletableFuture<Optional<Holdups.Oldest>> oldestOf(long owner) {
        Dispatcher present = getDispatcher();
        return CompletableFuture.supplyAsync(
                () -> Optional.ofNullable(present instanceof BucketDispatcher ours ? ours.running() : null)
                        .flatMap(DispatchHost::stock)
                        .flatMap(stock -> stock.oldestOf(owner)),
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
        return isForOurs(consumer) ? super.addConsumer(consumer) : afterOurLastWrite(() -> super.addConsumer(consumer));
    }

    private static boolean isForOurs(Consumer consumer) {
        return consumer instanceof MemberConsumer || consumer instanceof KeySharedConsumer;
    }

    @Override
    public CompletableFuture<Void> endTxn(long mostBits, long leastBits, int action, long lowWaterMark) {
        return super.endTxn(mostBits, leastBits, action, lowWaterMark).whenComplete((done, error) -> {
            if (getDispatcher() instanceof BucketDispatcher ours) {
                ours.onTransactionEnded();
            }
        });
    }

    @Override
    public CompletableFuture<Void> resetCursor(long timestamp) {
        return seek(() -> super.resetCursor(timestamp));
    }

    private CompletableFuture<Void> seek(Supplier<CompletableFuture<Void>> reset) {
        if (segment.servesKeyShared(getName())) {
            new PulsarAcks(this).forgetCommitted();
        }
        return seeks.run(() -> afterOurLastWrite(reset));
    }

    /** An id that a stock consumer of ours has seen stands for the start of its entry. */
    @Override
    public CompletableFuture<Void> resetCursor(Position position) {
        PartId id = PartId.sought(position.getLedgerId(), position.getEntryId());
        boolean seenHere =
                PartId.isTagged(position.getLedgerId()) || (segment.servesKeyShared(getName()) && isUsedAsKeyShared());
        if (!seenHere) {
            return seek(() -> super.resetCursor(position));
        }
        String sought = soughtIds.add(id);
        return (getDispatcher() instanceof BucketDispatcher ours
                        ? ours.writeSought(sought)
                        : new CursorStore(this).writeSought(sought))
                .thenCompose(stored -> stored
                        ? seek(() -> super.resetCursor(PositionFactory.create(id.ledger(), id.entry())))
                        : CompletableFuture.failedFuture(
                                new Refused("The seek could not be stored, as the broker's log explains: try again.")));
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
        if (!isForOurs(consumer)) {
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
        if (busy instanceof BucketDispatcher && isForOurs(consumer)) {
            return Optional.empty();
        } else if (busy instanceof BucketDispatcher ours
                && ours.members().findAny().isPresent()) {
            String fix = KeySharedConsumer.canServe(consumer.subType(), consumer.getKeySharedMeta())
                            && Topics.isClassic(segment.wholeTopic())
                    ? ", or run: pulsar-admin entry-buckets enable --key-shared " + segment.wholeTopic()
                    : "";
            return Optional.of(CompletableFuture.failedFuture(
                    new BrokerServiceException.ConsumerBusyException("Subscription " + getName()
                            + " is in use by entry-buckets consumers. Close them first, or use another subscription name"
                            + fix)));
        } else if (consumer instanceof MemberConsumer) {
            refusedAMember = true;
            return Optional.of(Admission.refuse(new Refusal(
                    Refusal.Kind.BUSY,
                    "subscription " + getName() + " of " + segment.wholeTopic()
                            + " is in use by stock consumers. Close them first, or use another subscription name")));
        }
        Optional<CompletableFuture<Void>> refusal =
                super.checkForConsumerCompatibilityErrorWithDispatcher(busy, consumer);
        // Where the opt-in has just changed, the consumer tries again.
        return refusal.isEmpty() && (busy instanceof BucketDispatcher || isForOurs(consumer))
                ? Optional.of(CompletableFuture.failedFuture(KeySharedHost.stopped()))
                : refusal;
    }

    /** Leaves out control consumers, so that stats show one row for each member, unless one tells of a stuck member. */
    @Override
    public CompletableFuture<SubscriptionStatsImpl> getStatsAsync(GetStatsOptions options) {
        return super.getStatsAsync(options).thenApply(stats -> {
            stats.consumers.removeIf(consumer -> Identity.isIn(consumer.metadata)
                    && Identity.Role.CONTROL.name().equals(consumer.metadata.get(Identity.ROLE))
                    && !consumer.metadata.containsKey(Stuck.PROPERTY));
            if (getDispatcher() instanceof BucketDispatcher ours) {
                stats.unackedMessages =
                        ours.stock().mapToLong(Consumer::getUnackedMessages).sum();
                stats.blockedSubscriptionOnUnackedMsgs = stats.unackedMessages
                        >= KeySharedHost.orUnlimited(segment.topic().getMaxUnackedMessagesOnSubscription());
                stats.msgDelayed = ours.getNumberOfDelayedMessages();
                stats.msgBacklogNoDelayed = stats.msgBacklog - stats.msgDelayed;
            }
            return stats;
        });
    }
}
