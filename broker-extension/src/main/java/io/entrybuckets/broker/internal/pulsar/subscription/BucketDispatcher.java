package io.entrybuckets.broker.internal.pulsar.subscription;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.keyshared.StockLink;
import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.Position;
import org.apache.commons.lang3.tuple.Pair;
import org.apache.pulsar.broker.loadbalance.extensions.data.BrokerLookupData;
import org.apache.pulsar.broker.service.AbstractBaseDispatcher;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.RedeliveryTracker;
import org.apache.pulsar.broker.service.RedeliveryTrackerDisabled;
import org.apache.pulsar.broker.service.StickyKeyConsumerSelector;
import org.apache.pulsar.broker.service.StickyKeyDispatcher;
import org.apache.pulsar.broker.service.persistent.DispatchRateLimiter;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.client.api.Range;
import org.apache.pulsar.common.api.proto.CommandSubscribe.SubType;
import org.apache.pulsar.common.api.proto.KeySharedMeta;
import org.apache.pulsar.common.api.proto.KeySharedMode;
import org.jspecify.annotations.Nullable;

/**
 * What Pulsar sees of us: a dispatcher that keeps the list of consumers and passes every event on.
 *
 * <p>The work happens in an {@link Activation}, which lives from the first consumer to the last. A seek or an unload
 * ends it too, and the next one starts from what the cursor then holds. The subscription's monitor guards all changes.
 */
final class BucketDispatcher extends AbstractBaseDispatcher implements StickyKeyDispatcher {
    /** A control consumer, and two for data while it flips. */
    private static final int CONSUMERS_PER_MEMBER = 3;

    private static final int THROTTLED_RETRY_MILLIS = 50;

    final Hooks hooks;

    private final Settings settings;
    private final SegmentSubscription ours;
    private final PersistentTopic topic;
    private final ManagedCursor cursor;
    private final List<Consumer> consumers = new CopyOnWriteArrayList<>();
    private volatile Optional<Activation> activation = Optional.empty();
    private volatile Activation.Stop lastStop = Activation.Stop.DONE;
    private volatile Optional<DispatchRateLimiter> rateLimiter = Optional.empty();
    private volatile boolean closed;
    private volatile boolean hasHadStock;
    private volatile long delayed;
    private volatile Map<Consumer, Long> targets = Map.of();

    BucketDispatcher(Settings settings, SegmentSubscription subscription) {
        super(subscription, subscription.segment().pulsar().getConfig());
        this.settings = settings;
        this.ours = subscription;
        this.topic = subscription.segment().topic();
        this.cursor = subscription.getCursor();
        hooks = new Hooks(this, subscription);
        initializeDispatchRateLimiterIfNeeded();
    }

    // ---- Consumers come and go

    @Override
    public CompletableFuture<Void> addConsumer(Consumer consumer) {
        int maxMembers = settings.get(Settings.Key.MAX_MEMBERS);
        if (closed) {
            return failedFuture(new BrokerServiceException.SubscriptionFencedException("The subscription is closing"));
        } else if (consumers.size() > CONSUMERS_PER_MEMBER * maxMembers) {
            return Admission.refuse(new Refusal("the group is full at " + maxMembers + " members. Raise "
                    + Settings.Key.MAX_MEMBERS.setting + " in broker.conf"));
        } else if (isOneMore(consumer) && isConsumersExceededOnSubscription()) {
            return failedFuture(
                    new BrokerServiceException.ConsumerBusyException("Subscription reached max consumers limit"));
        }
        return consumer instanceof KeySharedConsumer stock ? add(stock) : add((MemberConsumer) consumer);
    }

    private static boolean isOneMore(Consumer consumer) {
        return !(consumer instanceof MemberConsumer member) || (member.isControl() && ConsumerLimits.adds(member));
    }

    private CompletableFuture<Void> add(KeySharedConsumer stock) {
        Activation current = activated();
        stock.attachTo(current);
        consumers.add(stock);
        hasHadStock = true;
        return current.joined(stock);
    }

    private CompletableFuture<Void> add(MemberConsumer member) {
        for (MemberConsumer rival : members().filter(member::isRivalOf).toList()) {
            if (rival.silentMillis() < settings.get(Settings.Key.LEASE_MILLIS)) {
                return Admission.refuse(
                        new Refusal(
                                Refusal.Kind.BUSY,
                                "consumer " + rival.consumerName() + " at " + rival.getClientAddress()
                                        + " is running with the same stable member id. Close it first, or give each consumer an id of its own"));
            }
            rival.disconnect();
        }
        member.attachTo(activated());
        consumers.add(member);
        return completedFuture(null);
    }

    private Activation activated() {
        Activation current = activation.orElseGet(() -> ours.activate(this, stopped()));
        activation = Optional.of(current);
        return current;
    }

    /** Whether it began under another opt-in for stock consumers, or has one that it should not. */
    boolean isAtOddsWith(boolean servesKeyShared) {
        return activation
                        .filter(current -> current.servesKeyShared != servesKeyShared)
                        .isPresent()
                || (!servesKeyShared && stock().findAny().isPresent());
    }

    @Override
    public void removeConsumer(Consumer consumer) throws BrokerServiceException {
        int index = consumers.indexOf(consumer);
        if (index < 0) {
            throw new BrokerServiceException.ServerMetadataException("Consumer was not connected");
        }
        Consumer gone = consumers.remove(index);
        if (gone instanceof KeySharedConsumer stock) {
            activation.ifPresent(current -> current.closed(stock));
        } else {
            activation.ifPresent(current -> current.closed((MemberConsumer) gone));
        }
        if (consumers.isEmpty()) {
            stop();
        }
    }

    @Override
    protected boolean isConsumersExceededOnSubscription() {
        return isConsumersExceededOnSubscription(topic, ConsumerLimits.count(consumers, consumer -> true));
    }

    Stream<MemberConsumer> members() {
        return consumers.stream().filter(MemberConsumer.class::isInstance).map(MemberConsumer.class::cast);
    }

    Stream<KeySharedConsumer> stock() {
        return consumers.stream().filter(KeySharedConsumer.class::isInstance).map(KeySharedConsumer.class::cast);
    }

    void refuseAll(Refusal refusal) {
        members().forEach(member -> member.refuse(refusal));
    }

    /** Returns the members that have left, with how much longer their keys are kept for them. Only on the subscription's thread. */
    Map<Long, Long> awaited() {
        return activation.map(Activation::awaited).orElse(Map.of());
    }

    /** Returns null unless consumers are being served. Only on the subscription's thread. */
    @Nullable
    DispatchHost running() {
        return activation.map(Activation::dispatch).orElse(null);
    }

    /** Completes when no earlier activation uses the cursor any more. */
    CompletableFuture<Void> stopped() {
        return lastStop.idle();
    }

    private CompletableFuture<Void> stop() {
        synchronized (subscription) {
            activation.ifPresent(current -> {
                activation = Optional.empty();
                lastStop = current.stop();
            });
            return stopped();
        }
    }

    /** Stops first, so that members keep their lanes: it is not they who leave. */
    @Override
    public CompletableFuture<Void> disconnectAllConsumers(
            boolean isResetCursor, Optional<BrokerLookupData> nextBroker) {
        synchronized (subscription) {
            CompletableFuture<Void> done = stop();
            consumers.forEach(consumer -> consumer.disconnect(isResetCursor, nextBroker));
            return done;
        }
    }

    @Override
    public CompletableFuture<Void> disconnectActiveConsumers(boolean isResetCursor) {
        return disconnectAllConsumers(isResetCursor);
    }

    @Override
    public CompletableFuture<Void> close(boolean disconnect, Optional<BrokerLookupData> nextBroker) {
        closed = true;
        rateLimiter.ifPresent(DispatchRateLimiter::close);
        if (disconnect) {
            disconnectAllConsumers(false, nextBroker);
        } else {
            stop();
        }
        return lastStop.closable();
    }

    /**
     * Stores the last state, and gives whether a bookie has answered in time. If closing the cursor would need one, it writes even
     * though nothing has changed.
     */
    CompletableFuture<Boolean> storeAndDisconnect() {
        synchronized (subscription) {
            // After a close, as in a transfer between brokers, Pulsar has yet to tell the consumers where to go.
            if (!closed) {
                disconnectAllConsumers();
            }
            long seeks = ours.seeks().mark();
            CompletableFuture<Void> stored = lastStop.closable();
            CompletableFuture<Void> tried = stopped()
                    .thenComposeAsync(
                            idle -> ours.seeks().unlessSince(seeks, new CursorStore(ours)::tryBookie),
                            ours.segment().thread())
                    .handle((written, error) -> null);
            lastStop = new Activation.Stop(stored, tried);
            return tried.thenApply(done -> true)
                    .completeOnTimeout(false, Activation.LAST_WRITE_LIMIT_SECONDS, TimeUnit.SECONDS)
                    .thenCombine(stored, (answered, done) -> answered);
        }
    }

    /** A close has failed and the topic goes on. Consumers that stayed attached start over. */
    @Override
    public void reset() {
        disconnectAllConsumers();
        closed = false;
    }

    @Override
    public boolean isClosed() {
        return closed;
    }

    @Override
    public boolean isConsumerConnected() {
        return !consumers.isEmpty();
    }

    @Override
    public List<Consumer> getConsumers() {
        return consumers;
    }

    @Override
    public boolean canUnsubscribe(Consumer consumer) {
        return consumers.equals(List.of(consumer));
    }

    // ---- An operator

    /** With no member attached, an activation lives just for this. Only under the subscription's monitor. */
    CompletableFuture<Boolean> skip(Skip skip) {
        if (activation.isPresent()) {
            return activation.get().skip(skip);
        } else if (closed) {
            throw new Refused("The subscription is closing: try again.");
        }
        Activation once = ours.activate(this, stopped());
        CompletableFuture<Boolean> skipped = once.skip(skip);
        lastStop = once.stop();
        return skipped.thenCombine(stopped(), (applied, done) -> {
            if (applied && !once.hasStored()) {
                throw new Refused("The skip could not be stored, as the broker's log explains: try again.");
            }
            return applied;
        });
    }

    /** Takes its turn among the cursor's other writes. */
    CompletableFuture<Boolean> writeSought(String ids) {
        return activation
                .map(current -> current.writeSought(ids))
                .orElseGet(() -> stopped().thenCompose(done -> new CursorStore(ours).writeSought(ids)));
    }

    CompletableFuture<Boolean> coordinate(Predicate<CoordinatorHost> action) {
        return activation.map(current -> current.coordinate(action)).orElse(completedFuture(false));
    }

    // ---- Something may have become possible

    void wake() {
        activation.ifPresent(Activation::wake);
    }

    @Override
    public void consumerFlow(Consumer consumer, int permits) {
        wake();
    }

    @Override
    public void markDeletePositionMoveForward() {
        wake();
    }

    /** Pulsar calls this when a transaction has aborted. */
    @Override
    public void redeliverUnacknowledgedMessages(@Nullable Consumer consumer, List<Position> positions) {
        onTransactionEnded();
    }

    void onTransactionEnded() {
        activation.ifPresent(Activation::transactionEnded);
    }

    // ---- Rate limits

    /** Returns what a consumer's permits and the broker's, topic's and subscription's limits allow. */
    Room room(Consumer consumer) {
        int permits = consumer.getAvailablePermits();
        if (permits <= 0) {
            return Room.NONE;
        }
        long bytes = serviceConfig.getDispatcherMaxReadSizeBytes();
        if ((serviceConfig.isDispatchThrottlingOnNonBacklogConsumerEnabled() || !cursor.isActive())
                && hasAnyDispatchRateLimiter()) {
            Pair<Integer, Long> allowed = applyRateLimitsToMessagesAndBytesToRead(permits, bytes);
            return new Room(allowed.getLeft(), allowed.getRight());
        }
        return new Room(permits, bytes);
    }

    void chargeRateLimits(int entries, int messages, long bytes) {
        acquirePermitsForDeliveredMessages(topic, cursor, entries, messages, bytes);
    }

    boolean hasEntryFilters() {
        return hasFilter;
    }

    /** Pulsar calls this when a rate limit is used up. */
    @Override
    protected void reScheduleRead() {
        activation.ifPresent(current -> current.wakeIn(THROTTLED_RETRY_MILLIS));
    }

    @Override
    public Optional<DispatchRateLimiter> getRateLimiter() {
        return rateLimiter;
    }

    @Override
    public boolean initializeDispatchRateLimiterIfNeeded() {
        String name = subscription.getName();
        if (rateLimiter.isPresent()
                || !DispatchRateLimiter.isDispatchRateEnabled(topic.getSubscriptionDispatchRate(name))) {
            return false;
        }
        rateLimiter = Optional.of(topic.getBrokerService()
                .getDispatchRateLimiterFactory()
                .createSubscriptionDispatchRateLimiter(topic, name));
        return true;
    }

    // ---- Stats

    @Override
    public String getName() {
        return topic.getName() + " / " + subscription.getName();
    }

    @Override
    public SubType getType() {
        boolean shared = hasHadStock || members().anyMatch(member -> member.askedType() == SubType.Key_Shared);
        return shared ? SubType.Key_Shared : SubType.Exclusive;
    }

    @Override
    public Map<Consumer, List<Range>> getConsumerKeyHashRanges() {
        Map<Consumer, List<Range>> ranges = new HashMap<>();
        members().forEach(member -> ranges.put(member, asPulsars(member.heldRanges())));
        stock().forEach(stock ->
                ranges.put(stock, asPulsars(Slices.ranges(stock.slices()).list())));
        return ranges;
    }

    private static List<Range> asPulsars(List<HashRange> ranges) {
        return ranges.stream()
                .map(range -> Range.of(range.start(), range.end()))
                .toList();
    }

    @Override
    public KeySharedMode getKeySharedMode() {
        return hasHadStock ? KeySharedMode.AUTO_SPLIT : KeySharedMode.STICKY;
    }

    @Override
    public boolean hasSameKeySharedPolicy(KeySharedMeta policy) {
        return hasHadStock && KeySharedConsumer.canServe(SubType.Key_Shared, policy);
    }

    @Override
    public StickyKeyConsumerSelector getSelector() {
        return new SliceSelector(() -> targets);
    }

    void showTargets(Map<Consumer, Long> slices) {
        targets = slices;
    }

    void showDelayed(long entries) {
        delayed = entries;
    }

    @Override
    public long getNumberOfDelayedMessages() {
        return delayed;
    }

    @Override
    public long getFilterProcessedMsgCount() {
        return Stream.of(StockLink.Verdict.values()).mapToLong(hooks::count).sum();
    }

    @Override
    public long getFilterAcceptedMsgCount() {
        return hooks.count(StockLink.Verdict.ACCEPT);
    }

    @Override
    public long getFilterRejectedMsgCount() {
        return hooks.count(StockLink.Verdict.REJECT);
    }

    @Override
    public long getFilterRescheduledMsgCount() {
        return hooks.count(StockLink.Verdict.RESCHEDULE);
    }

    // ---- What lanes make needless: there is no replay queue, and consumers keep their own counts

    @Override
    public void redeliverUnacknowledgedMessages(Consumer consumer, long consumerEpoch) {}

    @Override
    public void addUnAckedMessages(int messages) {}

    @Override
    public RedeliveryTracker getRedeliveryTracker() {
        return RedeliveryTrackerDisabled.REDELIVERY_TRACKER_DISABLED;
    }

    /** Pulsar 4 asks this. */
    public boolean isClassic() {
        return false;
    }

    @Override
    public boolean isAllowOutOfOrderDelivery() {
        return false;
    }

    @Override
    public long getNumberOfMessagesInReplay() {
        return 0;
    }
}
