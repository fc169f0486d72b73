package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.OptIn;
import jakarta.ws.rs.core.Response.Status;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.scalable.SegmentInfo;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.metadata.api.MetadataStoreException.NotFoundException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Enables and disables a topic. Asking for the state it is already in changes nothing. */
record OptInHandler(PulsarService pulsar) {
    private static final Logger log = LoggerFactory.getLogger(OptInHandler.class);

    CompletableFuture<Void> enable(TopicName topic) {
        return Layouts.read(pulsar, topic).thenCompose(layout -> {
            if (layout.getSegments().values().stream().anyMatch(SegmentInfo::isLegacy)) {
                throw new RouteException(
                        Status.CONFLICT,
                        "Topic " + topic + " still has segments from the classic topic it was migrated from, which"
                                + " are not supported yet: enable it once they are drained and pruned.");
            }
            return store(topic, layout, true);
        });
    }

    CompletableFuture<Void> disable(TopicName topic) {
        return Layouts.read(pulsar, topic).thenCompose(layout -> store(topic, layout, false));
    }

    private CompletableFuture<Void> store(TopicName topic, ScalableTopicMetadata layout, boolean enabled) {
        if (OptIn.isEnabled(layout) == enabled) {
            return CompletableFuture.completedFuture(null);
        }
        return OptIn.set(pulsar, topic, enabled)
                .thenRun(() -> log.info("{} entry-buckets on {}", enabled ? "Enabled" : "Disabled", topic))
                .exceptionallyCompose(failure -> {
                    boolean deletedMeanwhile =
                            FutureUtil.unwrapCompletionException(failure) instanceof NotFoundException;
                    return CompletableFuture.failedFuture(
                            deletedMeanwhile ? RouteException.noSuchTopic(topic) : failure);
                });
    }
}
