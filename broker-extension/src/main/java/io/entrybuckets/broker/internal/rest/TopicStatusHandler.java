package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.OptIn;
import io.entrybuckets.broker.internal.rest.TopicStatus.Segment;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.scalable.SegmentInfo;
import org.apache.pulsar.common.util.FutureUtil;

/** Describes a topic, on any broker, by asking the owner of each segment. */
record TopicStatusHandler(PulsarService pulsar) {

    CompletableFuture<TopicStatus> status(TopicName topic) {
        return Layouts.read(pulsar, topic).thenCompose(layout -> {
            Owners owners = Owners.of(pulsar);
            List<CompletableFuture<Segment>> segments = layout.getSegments().values().stream()
                    .sorted(Comparator.comparingLong(SegmentInfo::segmentId))
                    .map(segment -> describe(owners, topic, segment))
                    .toList();
            return FutureUtil.waitForAll(segments)
                    .thenApply(done -> new TopicStatus(
                            topic.toString(),
                            OptIn.isEnabled(layout),
                            segments.stream().map(CompletableFuture::join).toList()));
        });
    }

    /** Status is wanted most when something is down, so one silent owner does not hide the other segments. */
    private static CompletableFuture<Segment> describe(Owners owners, TopicName topic, SegmentInfo segment) {
        return owners.get(topic.getRestPath() + "/segments/" + segment.segmentId(), Segment.class)
                .exceptionally(failure -> Segment.unavailable(
                        segment,
                        String.valueOf(
                                FutureUtil.unwrapCompletionException(failure).getMessage())));
    }
}
