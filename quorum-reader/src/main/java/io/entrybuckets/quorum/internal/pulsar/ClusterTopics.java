package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import java.util.HashMap;
import java.util.Map;
import org.apache.pulsar.common.naming.TopicName;

/** Checks where a caller says that the clusters keep the stream. */
public final class ClusterTopics {
    private static final String SCHEME = "topic://";

    private ClusterTopics() {}

    /** A short name means a scalable topic, as in Pulsar's v5 client. */
    public static String withScheme(String topic) {
        return topic.contains("://") ? topic : SCHEME + (topic.contains("/") ? "" : "public/default/") + topic;
    }

    /** Pulsar's stream consumer takes only the full name of a scalable topic. */
    public static String fullName(String topic) {
        String name = withScheme(topic);
        String problem = "'" + topic + "' is not the name of a scalable topic, such as topic://public/default/orders";
        if (!name.startsWith(SCHEME) || topic.isBlank()) {
            throw new IllegalArgumentException(problem);
        }
        try {
            return TopicName.get(name).toString();
        } catch (IllegalArgumentException malformed) {
            throw new IllegalArgumentException(problem, malformed);
        }
    }

    /** Refuses one topic under two names, which would vote twice. */
    public static Quorum<ClusterTopic> distinct(Quorum<ClusterTopic> clusters) {
        Map<ClusterTopic, String> names = new HashMap<>();
        clusters.sources().forEach((name, topic) -> {
            String other = names.put(topic, name);
            if (other != null) {
                throw new IllegalArgumentException("The clusters '" + other + "' and '" + name
                        + "' are the same client and topic: give each cluster its own client");
            }
        });
        return clusters;
    }
}
