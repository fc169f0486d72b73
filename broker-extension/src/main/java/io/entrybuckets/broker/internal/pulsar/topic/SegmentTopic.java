package io.entrybuckets.broker.internal.pulsar.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.Catalog;
import io.entrybuckets.broker.internal.pulsar.catalog.NamespaceProbe;
import io.entrybuckets.broker.internal.pulsar.catalog.ScalableCatalog;
import io.entrybuckets.broker.internal.pulsar.catalog.SegmentId;
import io.entrybuckets.broker.internal.pulsar.catalog.SubscriptionNodes;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.reads.CompactionGap;
import io.entrybuckets.broker.internal.pulsar.reads.Losses;
import io.entrybuckets.broker.internal.pulsar.reads.ReadService;
import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.ConsumerLimits;
import io.entrybuckets.broker.internal.pulsar.subscription.KeySharedConsumer;
import io.entrybuckets.broker.internal.pulsar.subscription.MemberConsumer;
import io.entrybuckets.broker.internal.pulsar.subscription.SegmentSubscription;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.Producer;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.common.api.proto.CommandSubscribe.InitialPosition;
import org.apache.pulsar.common.api.proto.CommandSubscribe.SubType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.InactiveTopicDeleteMode;
import org.apache.pulsar.common.policies.data.Policies;
import org.apache.pulsar.common.policies.data.stats.SubscriptionStatsImpl;
import org.apache.pulsar.common.policies.data.stats.TopicStatsImpl;
import org.apache.pulsar.common.protocol.schema.SchemaData;
import org.apache.pulsar.common.protocol.schema.SchemaVersion;
import org.jspecify.annotations.Nullable;

/** A segment or a partition: stock for everyone but our members, and the Key_Shared consumers that an operator has us serve. */
public final class SegmentTopic extends PersistentTopic implements Segment {
    private final Plugin plugin;
    private final SegmentId id;
    private final Admission admission;
    private final BacklogKeeper keeper;

    private final Losses losses;
    private final OldProofs oldProofs;
    private final KeySharedOptIn optIn;
    private final PartReaders partReaders = new PartReaders();

    /** A ledger says it is terminated before its last entry is settled, so only the end of that call counts. */
    private volatile boolean sealed;

    private final AtomicInteger terminating = new AtomicInteger();
    private final AtomicBoolean awaitsEntry = new AtomicBoolean();

    /** Empty until something reads or indexes this log. Set under {@link #readsLock}, as is {@link #closed}. */
    private volatile Optional<ReadService> reads = Optional.empty();

    private final Object readsLock = new Object();
    private boolean closed;

    /** Only for the thread that confirms writes. */
    private boolean written;

    public SegmentTopic(String name, ManagedLedger ledger, BrokerService broker, Plugin plugin) {
        super(name, ledger, broker);
        this.plugin = plugin;
        this.id = plugin.topics().identify(TopicName.get(name));
        this.admission = new Admission(plugin.pulsar(), plugin.topics(), plugin.settingsFault(), id.topic());
        this.losses = new Losses(this, plugin);
        this.oldProofs = new OldProofs(this);
        this.optIn = new KeySharedOptIn(this, plugin.topics());
        this.sealed = ledger.isTerminated();
        this.keeper = new BacklogKeeper(this, plugin.topics(), plugin.changes(), admission);
    }

    /** The future completes when the topic is loaded. */
    @Override
    public void setCreateFuture(CompletableFuture<Optional<Topic>> loading) {
        super.setCreateFuture(loading);
        loading.thenRun(keeper::start);
        loading.thenRun(losses::start);
    }

    @Override
    public PersistentTopic topic() {
        return this;
    }

    @Override
    public boolean isSealed() {
        return sealed;
    }

    @Override
    public TopicName wholeTopic() {
        return id.topic();
    }

    @Override
    public long segmentId() {
        return id.id();
    }

    @Override
    public HashRange stamp(MessageMetadata metadata, ByteBuf stored) {
        return BrokerVersion.RUNNING.stamp(metadata, stored);
    }

    @Override
    public boolean servesKeyShared(String subscription) {
        return optIn.serves(subscription);
    }

    @Override
    public CompletableFuture<Void> followOptIn() {
        return optIn.follow();
    }

    /** Once the topic is closed, this refuses every read. */
    ReadService reads() {
        synchronized (readsLock) {
            if (reads.isEmpty()) {
                ReadService service = new ReadService(plugin, this, losses, this::forget);
                reads = Optional.of(service);
                service.start();
                if (closed) {
                    service.close();
                }
            }
            return reads.orElseThrow();
        }
    }

    /** Has the next read start a new service. */
    private void forget(ReadService failed) {
        synchronized (readsLock) {
            reads = reads.filter(service -> !service.equals(failed));
        }
    }

    @Override
    public void addComplete(Position position, ByteBuf data, Object context) {
        losses.onWritten(position);
        super.addComplete(position, data, context);
        reads.ifPresent(ReadService::onAppended);
        if (!written) {
            written = true;
            startIndexIfWanted();
            keeper.onFirstWrite();
        }
    }

    /** A topic without partitions has its properties in its own ledger, which spares the metadata store a read. */
    private void startIndexIfWanted() {
        if (!getName().equals(wholeTopic().toString())
                || ledger.getProperties().containsKey(Catalog.KEY_INDEX_PROPERTY)) {
            completedFuture(wholeTopic())
                    .thenCompose(plugin.topics()::hasKeyIndex)
                    .thenAccept(indexed -> {
                        if (indexed) {
                            reads();
                        }
                    });
        }
    }

    @Override
    public CompletableFuture<Position> getLastDispatchablePosition() {
        return partReaders
                .settle()
                .thenCompose(settled -> oldProofs.lastDispatchable(super::getLastDispatchablePosition));
    }

    @Override
    public CompletableFuture<MessageId> getLastMessageId() {
        return oldProofs.lastMessageId(super::getLastMessageId);
    }

    @Override
    public CompletableFuture<Void> addSchemaIfIdleOrCheckCompatible(SchemaData schema) {
        return letterSchemas()
                .admit(schema, oldProofs.admitSchema(schema, super.addSchemaIfIdleOrCheckCompatible(schema)));
    }

    /** What Pulsar 4 calls for a producer. */
    @Override
    public CompletableFuture<SchemaVersion> addSchema(@Nullable SchemaData schema) {
        return letterSchemas().add(schema, super::addSchema);
    }

    /** What Pulsar 5 calls. */
    @Override
    public CompletableFuture<SchemaVersion> addSchema(@Nullable SchemaData schema, boolean replicator) {
        return letterSchemas().add(schema, given -> superAddSchema(given, replicator));
    }

    /** A plain call would keep this class from linking on Pulsar 4. */
    @SuppressWarnings("unchecked")
    private CompletableFuture<SchemaVersion> superAddSchema(@Nullable SchemaData schema, boolean replicator) {
        MethodType type = MethodType.methodType(CompletableFuture.class, SchemaData.class, boolean.class);
        try {
            return (CompletableFuture<SchemaVersion>) MethodHandles.lookup()
                    .findSpecial(PersistentTopic.class, "addSchema", type, SegmentTopic.class)
                    .invokeExact(this, schema, replicator);
        } catch (Throwable failure) {
            return failedFuture(failure);
        }
    }

    private LetterSchemas letterSchemas() {
        boolean byDefault = plugin.pulsar().getConfig().isAllowAutoUpdateSchemaEnabled();
        return new LetterSchemas(this, Objects.requireNonNullElse(isAllowAutoUpdateSchema, byDefault));
    }

    /** Pulsar checks its consumers' permissions again here, and does not know of readers. */
    @Override
    public CompletableFuture<Void> onPoliciesUpdate(Policies policies) {
        reads.ifPresent(service -> service.links().forEach(Consumer::checkPermissionsAsync));
        optIn.followIfUsed();
        return super.onPoliciesUpdate(policies);
    }

    /**
     * Readers keep an idle topic from being deleted, as Pulsar's own do, and so do members. A migrated partition is
     * for pruning to delete: the layout names it until then, and nobody can have it made again.
     */
    @Override
    public boolean isActive(InactiveTopicDeleteMode mode) {
        return super.isActive(mode)
                || reads.filter(service -> !service.links().isEmpty()).isPresent()
                || keeper.isMigrated()
                || ConsumerLimits.count(getSubscriptions().values(), MemberConsumer.class::isInstance) > 0;
    }

    /** Our last writes go first. A shutdown and the unload of a bundle force the close, which then shuts the cursors at once. */
    @Override
    public CompletableFuture<Void> close(boolean disconnectClients, boolean forced) {
        CompletableFuture<?> stored = prepareToClose();
        return stored.isDone()
                ? super.close(disconnectClients, forced)
                : stored.exceptionally(failure -> null)
                        .thenComposeAsync(ended -> super.close(disconnectClients, forced), thread());
    }

    private CompletableFuture<Void> prepareToClose() {
        return CompletableFuture.allOf(BucketSubscription.oursIn(this)
                .map(ours -> completedFuture(ours).thenCompose(BucketSubscription::prepareToClose))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** The one step that closing a topic and deleting it have in common. */
    @Override
    protected void unregisterTopicPolicyListener() {
        super.unregisterTopicPolicyListener();
        keeper.close();
        losses.stopWatching();
        Optional<ReadService> service;
        synchronized (readsLock) {
            closed = true;
            service = reads;
        }
        service.ifPresent(ReadService::close);
    }

    @Override
    protected PersistentSubscription createPersistentSubscription(
            String name, ManagedCursor cursor, Boolean replicated, Map<String, String> properties) {
        return isCompactionSubscription(name)
                ? super.createPersistentSubscription(name, cursor, replicated, properties)
                : new SegmentSubscription(plugin, this, admission, name, cursor, replicated, properties);
    }

    /** Pulsar gives a new segment a cursor for each name that is registered, and some of those are aliases. */
    @Override
    public CompletableFuture<Subscription> createSubscription(
            String name, InitialPosition position, boolean replicated, @Nullable Map<String, String> properties) {
        String meant = Topics.isClassic(wholeTopic()) ? name : SubscriptionNodes.subscriptionOf(name);
        return super.createSubscription(meant, position, replicated, properties);
    }

    /** Pulsar deletes and seeks a subscription of a migrated partition by the name that is registered. */
    @Override
    public @Nullable PersistentSubscription getSubscription(String name) {
        PersistentSubscription named = super.getSubscription(name);
        return named == null && isSealedPartition()
                ? super.getSubscription(SubscriptionNodes.subscriptionOf(name))
                : named;
    }

    /** Pulsar prunes a migrated partition only if these list every registered name, so each alias gets an empty row. */
    @Override
    public CompletableFuture<? extends TopicStatsImpl> asyncGetStats(GetStatsOptions options) {
        ScalableCatalog catalog = plugin.topics().scalable().orElse(null);
        if (catalog == null
                || !isSealedPartition()
                || getSubscriptions().keySet().stream().noneMatch(SubscriptionNodes::needsAlias)) {
            return super.asyncGetStats(options);
        }
        return super.asyncGetStats(options)
                .thenCombine(catalog.registered(wholeTopic(), SubscriptionNodes::needsAlias), (stats, names) -> {
                    for (String name : names) {
                        if (stats.subscriptions.containsKey(name)) {
                            SubscriptionStatsImpl empty = new SubscriptionStatsImpl();
                            empty.isDurable = true;
                            stats.subscriptions.putIfAbsent(SubscriptionNodes.nodeOf(name), empty);
                        }
                    }
                    return stats;
                });
    }

    private boolean isSealedPartition() {
        return sealed && Topics.isClassic(wholeTopic());
    }

    @Override
    public CompletableFuture<Consumer> subscribe(SubscriptionOption option) {
        if (option.getMetadata() != null && option.getMetadata().containsKey(LogRequest.LINK_PROPERTY)) {
            return reads().attach(option).thenApply(Consumer.class::cast);
        } else if (NamespaceProbe.asksToStore(option)) {
            return NamespaceProbe.store(this, plugin.topics(), option);
        } else if (!Identity.isIn(option.getMetadata())) {
            return isFull() ? full() : subscribeStock(option);
        }
        Subscription present = getSubscription(option.getSubscriptionName());
        if (present == null && isFenced()) {
            // A segment that is being pruned loses its cursors, and the subscription lives on.
            return failedFuture(new BrokerServiceException.TopicFencedException("Topic is temporarily unavailable"));
        }
        return admission
                .admit(option, present == null ? null : BucketSubscription.birthOf(present))
                // Until then no transaction counts as aborted, and a lane that catches up would be sent their messages.
                .thenCompose(admitted -> checkIfTransactionBufferRecoverCompletely())
                .thenCompose(recovered -> optIn.follow())
                .thenCompose(followed -> giveProperties(option))
                .thenCompose(given -> super.subscribe(durable(option)))
                .thenApply(stock -> standIn(stock, true))
                .exceptionallyCompose(error -> failedFuture(Admission.withBirth(
                        error, BucketSubscription.birthOf(getSubscription(option.getSubscriptionName())))));
    }

    private CompletableFuture<Consumer> subscribeStock(SubscriptionOption option) {
        String name = option.getSubscriptionName();
        if (isCompactionSubscription(name)) {
            return CompactionGap.note(this, plugin.topics()).thenCompose(noted -> super.subscribe(option));
        } else if (!option.isDurable() || !KeySharedConsumer.canServe(option.getSubType(), option.getKeySharedMeta())) {
            return super.subscribe(option)
                    .thenCompose(reader -> partReaders.onSubscribed(standIn(reader, false), option));
        }
        return optIn.follow().thenCompose(followed -> {
            boolean served = optIn.serves(name);
            return (served ? checkIfTransactionBufferRecoverCompletely() : completedFuture(null))
                    .thenCompose(recovered -> super.subscribe(option))
                    .thenApply(stock -> standIn(stock, served || optIn.serves(name)));
        });
    }

    /** The connection must hold our consumer, not the stock one that it stands in for, and equals. */
    private static Consumer standIn(Consumer stock, boolean mayBeOurs) {
        Optional<Consumer> found = stock.getSubscription().getConsumers().stream()
                .filter(stock::equals)
                .findAny();
        if (found.isEmpty() && mayBeOurs) {
            // Given the stock one, the connection would keep it, and answer the client's next attempt with success.
            throw new CompletionException(new BrokerServiceException.ServiceUnitNotReadyException(
                    "The consumer was disconnected while it subscribed"));
        }
        return found.orElse(stock);
    }

    /** Pulsar asks this before it knows who subscribes. Readers and a member's further links are free, so we ask later. */
    @Override
    public boolean isConsumersExceededOnTopic() {
        return false;
    }

    private boolean isFull() {
        return super.isConsumersExceededOnTopic();
    }

    private static <T> CompletableFuture<T> full() {
        return failedFuture(new BrokerServiceException.ConsumerBusyException("Topic reached max consumers limit"));
    }

    @Override
    public int getNumberOfConsumers() {
        return ConsumerLimits.count(getSubscriptions().values(), consumer -> true);
    }

    @Override
    public int getNumberOfSameAddressConsumers(@Nullable String address) {
        return ConsumerLimits.count(
                getSubscriptions().values(),
                consumer -> address != null && address.equals(consumer.getClientAddress()));
    }

    @Override
    protected CompletableFuture<Void> addConsumerToSubscription(Subscription subscription, Consumer stock) {
        if (!Identity.isIn(stock.getMetadata())) {
            return optIn.add(
                    subscription, partReaders.admit(stock), consumer -> addWithinLimits(subscription, consumer));
        }
        if (!(subscription instanceof SegmentSubscription)) {
            return Admission.refuse(
                    new Refusal("Pulsar keeps the name " + subscription.getName() + " for itself. Choose another"));
        }
        try {
            MemberConsumer link = new MemberConsumer(stock);
            return ConsumerLimits.adds(link) ? addWithinLimits(subscription, link) : subscription.addConsumer(link);
        } catch (MalformedException e) {
            return Admission.refuse(Admission.because(e));
        }
    }

    private CompletableFuture<Void> addWithinLimits(Subscription subscription, Consumer consumer) {
        return isFull() ? full() : super.addConsumerToSubscription(subscription, consumer);
    }

    @Override
    public CompletableFuture<Optional<Long>> addProducer(Producer producer, CompletableFuture<Void> queued) {
        return new LetterProducers(this, plugin.topics(), admission)
                .admit(producer, () -> super.addProducer(producer, queued));
    }

    /** A migration ends with this, so it returns with our subscriptions carried over to the new segments. */
    @Override
    public CompletableFuture<MessageId> terminate() {
        return seal().thenCompose(last ->
                Topics.isClassic(wholeTopic()) ? keeper.check().thenApply(checked -> last) : completedFuture(last));
    }

    private CompletableFuture<MessageId> seal() {
        terminating.incrementAndGet();
        return super.terminate().whenComplete((last, error) -> {
            if (terminating.decrementAndGet() == 0 && error == null) {
                sealed = true;
                wakeOurs();
            }
        });
    }

    /** Pulsar cannot take a callback back, so there is only one for all subscriptions. */
    @Override
    public void wakeOnNextEntry() {
        if (awaitsEntry.compareAndSet(false, true)) {
            ((ManagedLedgerImpl) ledger).addWaitingEntryCallBack(() -> {
                awaitsEntry.set(false);
                wakeOurs();
            });
        }
    }

    private void wakeOurs() {
        BucketSubscription.oursIn(this).forEach(BucketSubscription::wake);
    }

    /** Pulsar gives properties only to a cursor that the subscribe creates, and ours are created ahead of it. */
    private CompletableFuture<Void> giveProperties(SubscriptionOption option) {
        Map<String, String> wanted = option.getSubscriptionProperties().orElse(Map.of());
        PersistentSubscription subscription = getSubscription(option.getSubscriptionName());
        if (wanted.isEmpty() || subscription == null) {
            return completedFuture(null);
        }
        boolean hasNone = Objects.requireNonNullElse(subscription.getSubscriptionProperties(), Map.<String, String>of())
                .keySet()
                .stream()
                .allMatch(key -> key.startsWith(ManagedCursor.CURSOR_INTERNAL_PROPERTY_PREFIX));
        return hasNone ? subscription.updateSubscriptionProperties(wanted) : completedFuture(null);
    }

    /**
     * A control consumer asks to be non-durable, so that it leaves no cursor behind on a broker without the NAR. And a
     * link to a whole log asks to be Exclusive, but is as much a part of a Key_Shared group.
     */
    private SubscriptionOption durable(SubscriptionOption option) {
        boolean onlyKeyShared =
                !checkSubscriptionTypesEnable(option.getSubType()) && checkSubscriptionTypesEnable(SubType.Key_Shared);
        return SubscriptionOption.builder()
                .isDurable(true)
                .cnx(option.getCnx())
                .subscriptionName(option.getSubscriptionName())
                .consumerId(option.getConsumerId())
                .subType(onlyKeyShared ? SubType.Key_Shared : option.getSubType())
                .priorityLevel(option.getPriorityLevel())
                .consumerName(option.getConsumerName())
                .metadata(option.getMetadata())
                .initialPosition(option.getInitialPosition())
                .keySharedMeta(option.getKeySharedMeta())
                .subscriptionProperties(option.getSubscriptionProperties())
                .consumerEpoch(option.getConsumerEpoch())
                .schemaType(option.getSchemaType())
                .build();
    }
}
