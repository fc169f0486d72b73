package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.rest.http.RouteException;
import io.entrybuckets.proto.internal.Layout;
import org.apache.pulsar.common.naming.TopicName;

/** The log of one segment of a topic. */
record SegmentLog(TopicLayout topic, Layout.Segment segment) {
    /** Returns the segment that a path or a query names. */
    static SegmentLog named(TopicLayout topic, String id) {
        if (!id.matches("\\d{1,18}")) {
            throw badRequest("'" + id + "' is not a segment: give its number, as status lists it.");
        }
        Layout.Segment segment = topic.layout().segments().get(Long.parseLong(id));
        if (segment == null) {
            throw new RouteException(
                    HTTP_NOT_FOUND,
                    "Topic " + topic.name() + " has no segment " + id + ": the topic's status lists those it has now.");
        }
        return new SegmentLog(topic, segment);
    }

    static SegmentLog of(TopicLayout topic, long id) {
        return new SegmentLog(topic, requireNonNull(topic.layout().segments().get(id)));
    }

    long id() {
        return segment.id();
    }

    TopicName name() {
        return TopicName.get(topic.logOf(id()));
    }
}
