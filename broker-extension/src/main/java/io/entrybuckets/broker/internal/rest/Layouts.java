package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.Topics;
import io.entrybuckets.proto.internal.Layout;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.common.naming.TopicName;

/** Where every handler of a topic starts. */
final class Layouts {
    private Layouts() {}

    /** Reads a topic's layout and flag past the cache, so that a change made on another broker shows. */
    static CompletableFuture<TopicLayout> read(PulsarService pulsar, TopicName topic) {
        return new Topics(pulsar)
                .read(topic)
                .thenApply(found -> found.orElseThrow(() -> RouteException.noSuchTopic(topic)));
    }

    /** Returns the segment that a path or a query names. */
    static Layout.Segment segment(TopicLayout topic, String id) {
        if (!id.matches("\\d{1,18}")) {
            throw new RouteException(
                    HTTP_BAD_REQUEST, "'" + id + "' is not a segment: give its number, as status lists it.");
        }
        Layout.Segment segment = topic.layout().segments().get(Long.parseLong(id));
        if (segment == null) {
            throw new RouteException(
                    HTTP_NOT_FOUND,
                    "Topic " + topic.name() + " has no segment " + id + ": the topic's status lists those it has now.");
        }
        return segment;
    }

    static TopicName log(TopicLayout topic, long segmentId) {
        return TopicName.get(topic.logOf(segmentId));
    }

    /** Loads a log that this broker owns. The layout can list one that Pulsar has not made yet, or has just pruned. */
    static CompletableFuture<Optional<Topic>> load(PulsarService pulsar, TopicLayout topic, long segmentId) {
        return pulsar.getBrokerService().getTopicIfExists(topic.logOf(segmentId));
    }
}
