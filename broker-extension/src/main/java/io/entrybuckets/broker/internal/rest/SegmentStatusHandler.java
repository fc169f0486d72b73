package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.rest.TopicStatus.Segment;
import io.entrybuckets.broker.internal.rest.TopicStatus.Subscription;
import jakarta.ws.rs.core.Response.Status;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.scalable.SegmentInfo;
import org.apache.pulsar.common.scalable.SegmentTopicName;

/**
 * Describes one segment, on the broker that owns it.
 *
 * <p>Pulsar's own route for a segment's stats drops each consumer's properties and hash ranges, and its route for a
 * classic topic's stats cannot name a segment. So this one reads the same stats before they are cut down.
 *
 * @param requireOwnership fails with a redirect unless this broker owns the given log
 */
record SegmentStatusHandler(PulsarService pulsar, Function<TopicName, CompletableFuture<Void>> requireOwnership) {
    private static final GetStatsOptions STATS = GetStatsOptions.builder()
            .getPreciseBacklog(true)
            .excludePublishers(true)
            .build();

    CompletableFuture<Segment> status(TopicName topic, long segmentId) {
        return Layouts.read(pulsar, topic).thenCompose(layout -> {
            SegmentInfo segment = layout.getSegments().get(segmentId);
            if (segment == null) {
                throw new RouteException(
                        Status.NOT_FOUND,
                        "Topic " + topic + " has no segment " + segmentId
                                + ": the topic's status lists those it has now.");
            }
            return describe(topic, segment);
        });
    }

    private CompletableFuture<Segment> describe(TopicName topic, SegmentInfo segment) {
        String log = SegmentTopicName.backingTopicName(topic, segment);
        return requireOwnership
                .apply(TopicName.get(log))
                .thenCompose(owned -> pulsar.getBrokerService().getTopicIfExists(log))
                .thenCompose(SegmentStatusHandler::subscriptions)
                .thenApply(subscriptions -> Segment.of(segment, pulsar.getBrokerId(), subscriptions));
    }

    /** The layout can list a segment whose log Pulsar has not made yet, or has just pruned. */
    private static CompletableFuture<List<Subscription>> subscriptions(Optional<Topic> log) {
        return log.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : log.get().asyncGetStats(STATS).thenApply(Subscriptions::in);
    }
}
