package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.entrybuckets.proto.internal.entry.Namespaces;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.NamespaceResources;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.Policies;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.MetadataStoreException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The subscriptions that read a whole namespace. Each is one of the namespace's properties, stored once it has every
 * topic of that moment. So a topic that lacks it is a later one, and is owed to it from the first message. A topic that
 * has been given to it gets a mark, so that a subscription that is deleted there stays so.
 */
public final class NamespaceSubscriptions {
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
    private final Catalog catalog;
    private final MetadataStore marks;
    private final Function<TopicName, String> pathOf;

    /** By their mark's path, since all of a topic's segments ask at once. */
    private final InFlight giving = new InFlight();

    /** A topic's marks lie under its own node, in the store of scalable topics, and so go with it. */
    public NamespaceSubscriptions(
            PulsarService pulsar, Catalog catalog, MetadataStore marks, Function<TopicName, String> pathOf) {
        this.pulsar = pulsar;
        this.namespaces = pulsar.getPulsarResources().getNamespaceResources();
        this.catalog = catalog;
        this.marks = marks;
        this.pathOf = pathOf;
    }

    /** Has a subscription given every later topic of a namespace that passes some filters, but for one. */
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
                return completedFuture(null);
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
    public CompletableFuture<Void> giveToAll(TopicLayout topic) {
        return wanting(topic)
                .thenCompose(names -> FutureUtil.waitForAll(
                        names.stream().map(name -> give(topic, name)).toList()));
    }

    /** Whether the subscription has never had the topic, and so starts at its first message. */
    CompletableFuture<Boolean> isOwed(TopicLayout topic, String subscription) {
        return wanting(topic)
                .thenCombine(
                        marks.exists(markOf(topic, subscription)),
                        (names, marked) -> !marked && names.contains(subscription));
    }

    /** Notes that the subscription has had the topic. */
    CompletableFuture<Void> mark(TopicLayout topic, String subscription) {
        return Admin.ignoring(
                MetadataStoreException.BadVersionException.class,
                marks.put(markOf(topic, subscription), MARK_VERSION, Optional.of(-1L)));
    }

    /** Where the namespace creates no subscription by itself, the consumer is told so when it comes. */
    private CompletableFuture<Void> give(TopicLayout topic, String subscription) {
        String mark = markOf(topic, subscription);
        return giving.once(
                mark,
                () -> Admin.ignoring(
                        BrokerServiceException.NotAllowedException.class,
                        marks.exists(mark)
                                .thenCompose(marked -> marked
                                        ? completedFuture(null)
                                        : catalog.register(topic, subscription, /* startAtLatest= */ false)
                                                .thenCompose(registered -> mark(topic, subscription)))));
    }

    /** Returns the stored subscriptions whose filters a topic passes. */
    private CompletableFuture<List<String>> wanting(TopicLayout topic) {
        return propertiesOf(topic.name().getNamespaceObject())
                .thenApply(properties -> valuesIn(properties)
                        .flatMap(json -> parse(topic.name(), json))
                        .filter(each -> pulsar.getConfig().getClusterName().equals(each.cluster())
                                && !topic.name().toString().equals(each.except())
                                && topic.properties()
                                        .entrySet()
                                        .containsAll(each.filters().entrySet()))
                        .map(Stored::subscription)
                        .toList());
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
        return Failable.get(() -> ObjectMapperFactory.getMapper().writer().writeValueAsString(stored));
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

    private String markOf(TopicLayout topic, String subscription) {
        return pathOf.apply(topic.name()) + "/entry-buckets/in-namespace/" + SubscriptionNodes.nodeOf(subscription);
    }
}
