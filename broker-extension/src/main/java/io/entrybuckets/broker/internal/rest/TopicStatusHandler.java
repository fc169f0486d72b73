package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.broker.internal.rest.TopicStatus.Segment;
import io.entrybuckets.proto.internal.Layout;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.util.FutureUtil;

/** Describes a topic, on any broker, by asking the owner of each segment. */
record TopicStatusHandler(PulsarService pulsar) {
    CompletableFuture<TopicStatus> status(TopicLayout topic, Request request) {
        return Futures.all(topic.layout().segments().values().stream()
                        .map(segment -> describe(topic, segment, request))
                        .toList())
                .thenApply(segments ->
                        new TopicStatus(topic.name().toString(), topic.enabled(), topic.keyIndex(), segments));
    }

    /** Status is wanted most when something is down, so one silent owner does not hide the other segments. */
    CompletableFuture<Segment> describe(TopicLayout topic, Layout.Segment segment, Request request) {
        return new Owners(pulsar)
                .ask(
                        Layouts.log(topic, segment.id()),
                        request.toSegment(topic.name(), segment.id(), ""),
                        Segment.class,
                        () -> new SegmentStatusHandler(pulsar).describe(topic, segment, request))
                .exceptionally(failure -> Segment.unavailable(
                        segment,
                        String.valueOf(
                                FutureUtil.unwrapCompletionException(failure).getMessage())));
    }
}
