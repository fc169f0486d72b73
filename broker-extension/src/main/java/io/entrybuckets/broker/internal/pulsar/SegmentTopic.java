package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.common.naming.TopicName;

/** A segment or a partition: stock for everyone but our members, whom it admits and gives a {@link MemberConsumer}. */
final class SegmentTopic extends PersistentTopic {
    private final Plugin plugin;
    private final SegmentId id;
    private final Admission admission;

    /** A ledger says it is terminated before its last entry is settled, so only the end of that call counts. */
    private volatile boolean sealed;

    private final AtomicInteger terminating = new AtomicInteger();

    SegmentTopic(String name, ManagedLedger ledger, BrokerService broker, Plugin plugin) {
        super(name, ledger, broker);
        this.plugin = plugin;
        this.id = plugin.topics().identify(TopicName.get(name));
        this.admission = new Admission(plugin, id.topic());
        this.sealed = ledger.isTerminated();
    }

    /** Whether the last confirmed entry is the last one there will ever be. */
    boolean isSealed() {
        return sealed;
    }

    Plugin plugin() {
        return plugin;
    }

    Admission admission() {
        return admission;
    }

    /** The scalable or classic topic that this log is part of. */
    TopicName wholeTopic() {
        return id.topic();
    }

    long segmentId() {
        return id.id();
    }

    @Override
    protected PersistentSubscription createPersistentSubscription(
            String name, ManagedCursor cursor, Boolean replicated, Map<String, String> properties) {
        return isCompactionSubscription(name)
                ? super.createPersistentSubscription(name, cursor, replicated, properties)
                : new SegmentSubscription(this, name, cursor, replicated, properties);
    }

    @Override
    public CompletableFuture<Consumer> subscribe(SubscriptionOption option) {
        if (!Identity.isIn(option.getMetadata())) {
            return super.subscribe(option);
        }
        return admission
                .admit(option)
                .thenCompose(admitted -> giveProperties(option))
                .thenCompose(given -> super.subscribe(durable(option)))
                // The connection must hold our consumer, not the stock one that it stands in for, and equals.
                .thenApply(stock -> stock.getSubscription().getConsumers().stream()
                        .filter(stock::equals)
                        .findAny()
                        .orElse(stock));
    }

    @Override
    protected CompletableFuture<Void> addConsumerToSubscription(Subscription subscription, Consumer stock) {
        if (!Identity.isIn(stock.getMetadata())) {
            return super.addConsumerToSubscription(subscription, stock);
        }
        if (!(subscription instanceof SegmentSubscription)) {
            return Admission.refuse(
                    new Refusal("Pulsar keeps the name " + subscription.getName() + " for itself. Choose another"));
        }
        try {
            return super.addConsumerToSubscription(subscription, new MemberConsumer(stock));
        } catch (MalformedException e) {
            return Admission.refuse(Admission.because(e));
        }
    }

    @Override
    public CompletableFuture<MessageId> terminate() {
        terminating.incrementAndGet();
        return super.terminate().whenComplete((last, error) -> {
            if (terminating.decrementAndGet() == 0 && error == null) {
                sealed = true;
                for (Subscription subscription : getSubscriptions().values()) {
                    if (subscription.getDispatcher() instanceof BucketDispatcher dispatcher) {
                        dispatcher.wake();
                    }
                }
            }
        });
    }

    /** Pulsar gives properties only to a cursor that the subscribe creates, and ours are created ahead of it. */
    private CompletableFuture<Void> giveProperties(SubscriptionOption option) {
        Map<String, String> wanted = option.getSubscriptionProperties().orElse(Map.of());
        PersistentSubscription subscription = getSubscription(option.getSubscriptionName());
        if (wanted.isEmpty() || subscription == null) {
            return CompletableFuture.completedFuture(null);
        }
        boolean hasNone = Objects.requireNonNullElse(subscription.getSubscriptionProperties(), Map.<String, String>of())
                .keySet()
                .stream()
                .allMatch(key -> key.startsWith(ManagedCursor.CURSOR_INTERNAL_PROPERTY_PREFIX));
        return hasNone ? subscription.updateSubscriptionProperties(wanted) : CompletableFuture.completedFuture(null);
    }

    /** A control consumer asks to be non-durable, so that it leaves no cursor behind on a broker without the NAR. */
    private static SubscriptionOption durable(SubscriptionOption option) {
        return SubscriptionOption.builder()
                .isDurable(true)
                .cnx(option.getCnx())
                .subscriptionName(option.getSubscriptionName())
                .consumerId(option.getConsumerId())
                .subType(option.getSubType())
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
