package io.entrybuckets.broker.internal.pulsar;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.naming.TopicName;

/** What there is to know of scalable topics beyond a {@link Catalog}, in types that Pulsar 4 has too. */
interface ScalableCatalog extends Catalog {
    /** Reads a {@code segment://} name. */
    SegmentId identify(TopicName log);

    /** Unlike {@link #setFlag}, it cannot undo what an operator does at the same moment. */
    CompletableFuture<Void> setFlagIfAbsent(TopicName topic, boolean flag);

    /** Returns the topic that a node of the metadata store stands for, if any. */
    Optional<TopicName> topicAt(String path);

    /** Calls back when a subscription's registration is deleted. Returns what ends the watch. */
    Runnable watchRegistration(TopicName topic, String subscription, Runnable onDeleted);

    /** Asks Pulsar for more buckets, if the topic's own policy allows it. */
    void rebucket(TopicName topic, long segmentId, int buckets);

    long rebucketCooldownMillis();

    int maxBucketsPerSegment();
}
