package io.entrybuckets.broker.internal.rest;

import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.common.naming.TopicName;

/** Where every handler starts. */
final class Layouts {
    private Layouts() {}

    /** Reads a topic's layout and properties past the cache, so that a change made on another broker shows. */
    static CompletableFuture<ScalableTopicMetadata> read(PulsarService pulsar, TopicName topic) {
        return pulsar.getPulsarResources()
                .getScalableTopicResources()
                .getScalableTopicMetadataAsync(topic, /* refresh= */ true)
                .thenApply(found -> found.orElseThrow(() -> RouteException.noSuchTopic(topic)));
    }
}
