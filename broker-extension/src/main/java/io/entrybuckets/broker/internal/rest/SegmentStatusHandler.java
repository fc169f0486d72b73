package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.rest.TopicStatus.Segment;
import jakarta.ws.rs.core.Response.Status;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.GetStatsOptions;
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
                throw noSuchSegment(topic, segmentId);
            }
            return describe(topic, segment);
        });
    }

    private CompletableFuture<Segment> describe(TopicName topic, SegmentInfo segment) {
        String log = SegmentTopicName.backingTopicName(topic, segment);
        return requireOwnership
                .apply(TopicName.get(log))
                .thenCompose(owned -> pulsar.getBrokerService().getTopicIfExists(log))
                .thenCompose(found -> found.orElseThrow(() -> noSuchSegment(topic, segment.segmentId()))
                        .asyncGetStats(STATS))
                .thenApply(stats -> Segment.of(segment, pulsar.getBrokerId(), Subscriptions.in(stats)));
    }

    private static RouteException noSuchSegment(TopicName topic, long segmentId) {
        return new RouteException(
                Status.NOT_FOUND,
                "Topic " + topic + " has no segment " + segmentId + ": the topic's status lists those it has now.");
    }
}
