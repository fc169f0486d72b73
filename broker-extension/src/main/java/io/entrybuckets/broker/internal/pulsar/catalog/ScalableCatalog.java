package io.entrybuckets.broker.internal.pulsar.catalog;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;

/** What there is to know of scalable topics beyond a {@link Catalog}, in types that Pulsar 4 has too. */
public interface ScalableCatalog extends Catalog {
    /** Reads a {@code segment://} name. */
    SegmentId identify(TopicName log);

    /** Unlike {@link #setFlag}, it cannot undo what an operator does at the same moment. */
    CompletableFuture<Void> setFlagIfAbsent(TopicName topic, boolean flag);

    /** Returns the topic that a node of the metadata store stands for, if any. */
    Optional<TopicName> topicAt(String path);

    /** Returns the wanted ones among the subscriptions that are to have a cursor in every new segment. */
    CompletableFuture<List<String>> registered(TopicName topic, Predicate<String> wanted);

    /** Has a subscription given every later topic of a namespace that passes some filters, but for one. */
    CompletableFuture<Void> storeInNamespace(
            NamespaceName namespace, String subscription, Map<String, String> filters, String except);

    /** Registers an enabled topic with the subscriptions to its namespace that have never had it. */
    CompletableFuture<Void> giveToNamespaceSubscriptions(TopicLayout topic);

    /** Whether the subscription is one of those, and so starts at the topic's first message. */
    CompletableFuture<Boolean> isOwed(TopicName topic, String subscription);

    /** Notes that a subscription to the namespace has had the topic. */
    CompletableFuture<Void> setGiven(TopicName topic, String subscription);

    /** Whether a migrated topic has been given our subscriptions. It happens once, so one that is deleted stays so. */
    CompletableFuture<Boolean> isCarriedOver(TopicName topic);

    CompletableFuture<Void> setCarriedOver(TopicName topic);

    /** Gives true while a subscription's registration, once seen, is deleted. */
    Watch.Source<Boolean> deletionOf(TopicName topic, String subscription);

    /** Asks Pulsar for more buckets, if the topic's own policy allows it. */
    void rebucket(TopicName topic, long segmentId, int buckets);

    long rebucketCooldownMillis();

    int maxBucketsPerSegment();
}
