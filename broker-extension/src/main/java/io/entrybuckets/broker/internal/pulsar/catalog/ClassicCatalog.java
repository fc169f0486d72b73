package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.TopicNames;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.NamespaceResources;
import org.apache.pulsar.broker.resources.PulsarResources;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.common.api.proto.CommandSubscribe.InitialPosition;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * Classic topics. The flag is a topic property, so it goes when the topic does. Pulsar keeps those with the count of
 * partitions or, for a topic without any, in its managed ledger.
 */
public final class ClassicCatalog implements Catalog {
    static final String PARTITIONS = "/admin/partitioned-topics/";

    private final PulsarService pulsar;
    private final PulsarResources resources;
    private final NamespaceResources.PartitionedTopicResources partitioned;

    private record Size(TopicName topic, int partitions) {}

    // Each partition reads its topic's layout. They share one, for as long as any holds it.
    private final LoadingCache<Integer, Layout> layouts =
            CacheBuilder.newBuilder().weakValues().build(CacheLoader.from(Layout::classic));
    private final LoadingCache<Size, Map<Long, String>> logs = CacheBuilder.newBuilder()
            .weakValues()
            .build(CacheLoader.from(size -> TopicNames.logs(size.topic(), size.partitions())));

    public ClassicCatalog(PulsarService pulsar) {
        this.pulsar = pulsar;
        resources = pulsar.getPulsarResources();
        partitioned = resources.getNamespaceResources().getPartitionedTopicResources();
    }

    @Override
    public SegmentId identify(TopicName log) {
        return new SegmentId(TopicName.get(log.getPartitionedTopicName()), Math.max(0, log.getPartitionIndex()));
    }

    /** Loads any log that this broker owns. A partition that Pulsar deleted while idle comes back, as for any client. */
    public static CompletableFuture<Optional<Topic>> load(BrokerService broker, String log) {
        TopicName name = TopicName.get(log);
        return broker.getTopicIfExists(log)
                .thenCompose(found -> found.isEmpty() && TopicNames.isPartition(name)
                        ? broker.isAllowAutoTopicCreationAsync(name)
                                .thenCompose(allowed -> broker.getTopic(log, allowed))
                        : completedFuture(found));
    }

    @Override
    public CompletableFuture<Optional<TopicLayout>> read(TopicName topic, boolean fresh) {
        return partitioned
                .getPartitionedTopicMetadataAsync(topic, fresh)
                .thenCompose(stored -> stored.filter(metadata -> metadata.partitions > 0)
                        .map(metadata -> completedFuture(
                                metadata.deleted
                                        ? Optional.<TopicLayout>empty()
                                        : Optional.of(found(topic, metadata.partitions, metadata.properties))))
                        .orElseGet(() -> readUnpartitioned(topic)));
    }

    /** Returns the properties of a loaded log's topic. Empty for a partition that is part of none. */
    CompletableFuture<Optional<Map<String, String>>> cachedProperties(Segment log) {
        return log.name().equals(log.wholeTopic().toString())
                ? completedFuture(Optional.of(log.ledger().getProperties()))
                : partitioned
                        .getPartitionedTopicMetadataAsync(log.wholeTopic(), false)
                        .thenApply(stored -> stored.filter(metadata -> metadata.partitions > 0)
                                .map(metadata -> Objects.requireNonNullElse(metadata.properties, Map.of())));
    }

    private CompletableFuture<Optional<TopicLayout>> readUnpartitioned(TopicName topic) {
        return pulsar.getLocalMetadataStore()
                .sync(ledgerPath(topic))
                .thenCompose(synced -> pulsar.getLocalMetadataStore().get(ledgerPath(topic)))
                .thenCompose(node -> node.isEmpty()
                        ? completedFuture(Optional.empty())
                        : pulsar.getDefaultManagedLedgerFactory()
                                .getManagedLedgerPropertiesAsync(topic.getPersistenceNamingEncoding())
                                .thenApply(properties -> Optional.of(found(topic, 0, properties))));
    }

    private TopicLayout found(TopicName topic, int partitions, @Nullable Map<String, String> properties) {
        return new TopicLayout(
                topic, layouts.getUnchecked(partitions), logs.getUnchecked(new Size(topic, partitions)), properties);
    }

    @Override
    public CompletableFuture<Void> setFlag(TopicName topic, String property, @Nullable Boolean flag) {
        return Admin.call(
                pulsar,
                admin -> flag == null
                        ? admin.topics().removePropertiesAsync(topic.toString(), property)
                        : admin.topics().updatePropertiesAsync(topic.toString(), Map.of(property, flag.toString())));
    }

    @Override
    public CompletableFuture<List<TopicName>> list(NamespaceName namespace) {
        return resources
                .getTopicResources()
                .listPersistentTopicsAsync(namespace)
                .thenCombine(
                        partitioned.listPartitionedTopicsAsync(namespace, TopicDomain.persistent),
                        (logs, topics) -> Stream.concat(logs.stream(), topics.stream())
                                // Pulsar 5 lists the logs of segments here too.
                                .map(TopicName::get)
                                .filter(name -> Topics.isClassic(name)
                                        && !pulsar.getBrokerService().isSystemTopic(name))
                                .map(name -> identify(name).topic())
                                .distinct()
                                .toList());
    }

    @Override
    public List<String> pathsOf(TopicName topic) {
        return List.of(partitionsPath(topic), ledgerPath(topic));
    }

    @Override
    public CompletableFuture<Boolean> has(TopicLayout topic, String subscription) {
        return cursor(pulsar, topic.logOf(topic.layout().anchor()), subscription)
                .exists()
                .get();
    }

    /** Only on the anchor's broker. A partition that Pulsar adds later gets its cursor from Pulsar. */
    @Override
    public CompletableFuture<Void> register(TopicLayout topic, String subscription, boolean startAtLatest) {
        boolean exists = pulsar.getBrokerService()
                .getTopicReference(topic.logOf(topic.layout().anchor()))
                .map(anchor -> anchor.getSubscription(subscription))
                .isPresent();
        return exists
                ? completedFuture(null)
                : Cursors.createMissing(
                        pulsar, topic, subscription, startAtLatest, log -> cursor(pulsar, log, subscription));
    }

    /** A log that is loaded here needs no call to the admin API, of which a wide topic would make thousands. */
    public static Cursors.Cursor cursor(PulsarService pulsar, String log, String subscription) {
        Topic loaded = pulsar.getBrokerService().getTopicReference(log).orElse(null);
        if (loaded != null) {
            return new Cursors.Cursor(
                    () -> completedFuture(loaded.getSubscription(subscription) != null),
                    atLatest -> loaded.createSubscription(
                                    subscription,
                                    atLatest ? InitialPosition.Latest : InitialPosition.Earliest,
                                    false,
                                    Map.of())
                            .thenAccept(created -> ((PersistentSubscription) created).deactivateCursor()));
        }
        return new Cursors.Cursor(
                () -> subscriptionsOf(pulsar, log).thenApply(names -> names.contains(subscription)),
                atLatest -> Admin.call(
                        pulsar,
                        admin -> admin.topics()
                                .createSubscriptionAsync(
                                        log, subscription, atLatest ? MessageId.latest : MessageId.earliest)));
    }

    /** Asks the log's owner, which loads it. A log that does not exist has none. */
    public static CompletableFuture<List<String>> subscriptionsOf(PulsarService pulsar, String log) {
        return Admin.orElse(
                Admin.call(pulsar, admin -> admin.topics().getSubscriptionsAsync(log)),
                PulsarAdminException.NotFoundException.class,
                List.of());
    }

    static String partitionsPath(TopicName topic) {
        return PARTITIONS + topic.getPersistenceNamingEncoding();
    }

    private static String ledgerPath(TopicName topic) {
        return "/managed-ledgers/" + topic.getPersistenceNamingEncoding();
    }
}
