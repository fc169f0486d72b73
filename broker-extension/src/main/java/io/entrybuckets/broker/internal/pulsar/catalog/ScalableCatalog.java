package io.entrybuckets.broker.internal.pulsar.catalog;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.pulsar.common.naming.TopicName;

/** What there is to know of scalable topics beyond a {@link Catalog}, in types that Pulsar 4 has too. */
public interface ScalableCatalog extends Catalog {
    /** Unlike {@link #setFlag}, it cannot undo what an operator does at the same moment. */
    CompletableFuture<Void> setFlagIfAbsent(TopicName topic, boolean flag);

    /** Returns the topic that a node of the metadata store stands for, if any. */
    Optional<TopicName> topicAt(String path);

    /** Returns the wanted ones among the subscriptions that are to have a cursor in every new segment. */
    CompletableFuture<List<String>> registered(TopicName topic, Predicate<String> wanted);

    NamespaceSubscriptions namespaceSubscriptions();

    /** Gives true while a subscription's registration, once seen, is deleted. */
    Watch.Source<Boolean> deletionOf(TopicName topic, String subscription);

    /** Asks Pulsar for more buckets, if the topic's own policy allows it. */
    void rebucket(TopicName topic, long segmentId, int buckets);

    long rebucketCooldownMillis();

    int maxBucketsPerSegment();
}
