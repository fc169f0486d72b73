package io.entrybuckets.quorum;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.internal.pulsar.ClusterTopics;
import org.apache.pulsar.client.api.v5.PulsarClient;

/**
 * Where one cluster keeps its copy of the stream.
 *
 * @param client one for each cluster, so that a dead one cannot use up the memory or threads of the others. It stays the caller's to close. For a reader, take Pulsar's own: only that can acknowledge one segment alone.
 * @param topic a scalable topic, which neither the reader nor the producer creates. A name without a scheme is taken as {@code topic://}.
 */
public record ClusterTopic(PulsarClient client, String topic) {
    public ClusterTopic {
        requireNonNull(client, "client");
        topic = ClusterTopics.fullName(topic);
    }
}
