package io.entrybuckets.broker.internal.pulsar.catalog;

import org.apache.pulsar.common.naming.TopicName;

/** A log's place in its topic: a segment of a scalable topic, or a partition of a classic one. */
public record SegmentId(TopicName topic, long id) {}
