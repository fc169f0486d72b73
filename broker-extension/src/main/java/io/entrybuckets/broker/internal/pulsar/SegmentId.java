package io.entrybuckets.broker.internal.pulsar;

import org.apache.pulsar.common.naming.TopicName;

/** A log's place in its topic: a segment of a scalable topic, or a partition of a classic one. */
record SegmentId(TopicName topic, long id) {}
