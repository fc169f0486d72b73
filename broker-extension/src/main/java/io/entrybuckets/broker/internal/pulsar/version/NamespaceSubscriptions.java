package io.entrybuckets.broker.internal.pulsar.version;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.entrybuckets.broker.internal.pulsar.catalog.Admin;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.SubscriptionNodes;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.proto.internal.entry.Namespaces;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.NamespaceResources;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.broker.resources.ScalableTopicResources;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.Policies;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.apache.pulsar.metadata.api.MetadataStoreException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The subscriptions that read a whole namespace. Each is one of the namespace's properties, stored once it has every
 * topic of that moment. So a topic that lacks it is a later one, and is owed to it from the first message. A topic that
 * has been given to it gets a mark, so that a subscription that is deleted there stays so.
 */
final class NamespaceSubscriptions {
    private static final Logger LOG = LoggerFactory.getLogger(NamespaceSubscriptions.class);
    private static final String KEY_PREFIX = Namespaces.CONSUMER_PROPERTY + ".v1.";
    private static final byte[] MARK_VERSION = {1};

    /** All of a namespace's policies are one node, which ZooKeeper limits to 1 MB. */
    private static final int MAX_PER_NAMESPACE = 100;

    private static final int MAX_JSON_BYTES = 2_000;

    /**
     * The JSON of a property.
     *
     * @param cluster since several may share the namespace's policies
     * @param except the consumer's own dead-letter topic, or empty
     */
    record Stored(String cluster, String subscription, Map<String, String> filters, String except) {
        Stored {
            Objects.requireNonNull(subscription);
            filters = new TreeMap<>(filters);
        }
    }

    private final PulsarService pulsar;
    private final NamespaceResources namespaces;
    private final ScalableTopicResources topics;

    /** Registrations in flight, by their mark's path, since all of a topic's segments ask at once. Guarded by this. */
    private final Map<String, CompletableFuture<Void>> giving = new HashMap<>();

    NamespaceSubscriptions(PulsarService pulsar) {
        this.pulsar = pulsar;
        namespaces = pulsar.getPulsarResources().getNamespaceResources();
        topics = pulsar.getPulsarResources().getScalableTopicResources();
    }

    CompletableFuture<Void> store(
            NamespaceName namespace, String subscription, Map<String, String> filters, String except) {
        String json = toJson(new Stored(pulsar.getConfig().getClusterName(), subscription, filters, except));
        byte[] bytes = json.getBytes(UTF_8);
        if (bytes.length > MAX_JSON_BYTES) {
            return Admission.refuse(new Refusal("the subscription's name and property filters take " + bytes.length
                    + " bytes, and the limit is " + MAX_JSON_BYTES + ". Shorten them"));
        }
        String key = KEY_PREFIX + UUID.nameUUIDFromBytes(bytes);
        return propertiesOf(namespace).thenCompose(present -> {
            if (present.containsKey(key)) {
                return CompletableFuture.completedFuture(null);
            } else if (valuesIn(present).count() >= MAX_PER_NAMESPACE) {
                return Admission.refuse(new Refusal(namespace + " has " + MAX_PER_NAMESPACE
                        + " subscriptions to the whole namespace, which is the limit. Find one that is no longer used with"
                        + " 'pulsar-admin namespaces get-properties', and remove it with 'remove-property'"));
            }
            return namespaces.setPoliciesAsync(namespace, policies -> {
                policies.properties.put(key, json);
                return policies;
            });
        });
    }

    /** Registers an enabled topic, from its first message, with each subscription to which it is owed. */
    CompletableFuture<Void> giveToAll(TopicLayout topic) {
        return wanting(topic.name())
                .thenCompose(names -> FutureUtil.waitForAll(
                        names.stream().map(name -> giveOnce(topic, name)).toList()));
    }

    CompletableFuture<Boolean> isOwed(TopicName topic, String subscription) {
        return wanting(topic)
                .thenCombine(
                        topics.getStore().exists(markOf(topic, subscription)),
                        (names, marked) -> !marked && names.contains(subscription));
    }

    CompletableFuture<Void> mark(TopicName topic, String subscription) {
        return Admin.orElse(
                        topics.getStore()
                                .put(markOf(topic, subscription), MARK_VERSION, Optional.of(-1L))
                                .thenApply(stat -> true),
                        MetadataStoreException.BadVersionException.class,
                        false)
                .thenAccept(made -> {});
    }

    private synchronized CompletableFuture<Void> giveOnce(TopicLayout topic, String subscription) {
        String mark = markOf(topic.name(), subscription);
        CompletableFuture<Void> given = giving.get(mark);
        if (given == null) {
            given = topics.getStore()
                    .exists(mark)
                    .thenCompose(
                            marked -> marked ? CompletableFuture.completedFuture(null) : give(topic, subscription));
            giving.put(mark, given);
            given.whenComplete((done, error) -> forget(mark));
        }
        return given;
    }

    /** Where the namespace creates no subscription by itself, the consumer is told so when it comes. */
    private CompletableFuture<Void> give(TopicLayout topic, String subscription) {
        return Admin.orElse(
                        new Registration(pulsar, topic.name(), subscription)
                                .ensure(topic, /* startAtLatest= */ false)
                                .thenApply(registered -> true),
                        BrokerServiceException.NotAllowedException.class,
                        false)
                .thenCompose(registered ->
                        registered ? mark(topic.name(), subscription) : CompletableFuture.completedFuture(null));
    }

    private synchronized void forget(String mark) {
        giving.remove(mark);
    }

    /** Returns the stored subscriptions whose filters a topic passes. */
    private CompletableFuture<List<String>> wanting(TopicName topic) {
        return propertiesOf(topic.getNamespaceObject())
                .thenCombine(topics.getScalableTopicMetadataAsync(topic), (ofNamespace, metadata) -> {
                    Map<String, String> ofTopic =
                            metadata.map(ScalableTopicMetadata::getProperties).orElse(Map.of());
                    return valuesIn(ofNamespace)
                            .flatMap(json -> parse(topic, json))
                            .filter(each -> pulsar.getConfig().getClusterName().equals(each.cluster())
                                    && !topic.toString().equals(each.except())
                                    && ofTopic.entrySet()
                                            .containsAll(each.filters().entrySet()))
                            .map(Stored::subscription)
                            .toList();
                });
    }

    private CompletableFuture<Map<String, String>> propertiesOf(NamespaceName namespace) {
        return namespaces
                .getPoliciesAsync(namespace)
                .thenApply(found ->
                        found.map((Policies policies) -> policies.properties).orElse(Map.of()));
    }

    private static Stream<String> valuesIn(Map<String, String> properties) {
        return properties.entrySet().stream()
                .filter(property -> property.getKey().startsWith(KEY_PREFIX))
                .map(Map.Entry::getValue);
    }

    private static String toJson(Stored stored) {
        try {
            return ObjectMapperFactory.getMapper().writer().writeValueAsString(stored);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<Stored> parse(TopicName topic, String json) {
        try {
            return Stream.ofNullable(
                    ObjectMapperFactory.getMapper().getObjectMapper().readValue(json, Stored.class));
        } catch (JsonProcessingException e) {
            LOG.warn("[{}] Passing over a namespace property that is no subscription. Remove it: {}", topic, json);
            return Stream.empty();
        }
    }

    private String markOf(TopicName topic, String subscription) {
        return topics.topicPath(topic) + "/entry-buckets/in-namespace/" + SubscriptionNodes.nodeOf(subscription);
    }
}
