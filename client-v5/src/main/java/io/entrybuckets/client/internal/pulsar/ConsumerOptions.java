package io.entrybuckets.client.internal.pulsar;

import java.util.Map;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.common.naming.TopicName;

/** Everything that the application chose about one consumer, checked. */
record ConsumerOptions<T>(
        TopicName topic,
        String subscription,
        String consumerName,
        Schema<T> schema,
        boolean startAtLatest,
        long ackGroupMillis,
        Map<String, String> properties,
        Map<String, String> subscriptionProperties) {}
