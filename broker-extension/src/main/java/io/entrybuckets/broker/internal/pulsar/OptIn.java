package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Identity;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.common.naming.TopicName;

/** Whether a topic is enabled. The flag is one of the topic's properties, so it outlives splits and restarts. */
public final class OptIn {
    private static final String PROPERTY = Identity.ENABLED_PROPERTY;

    private OptIn() {}

    public static boolean isEnabled(ScalableTopicMetadata topic) {
        Map<String, String> properties = topic.getProperties();
        return properties != null && Boolean.parseBoolean(properties.get(PROPERTY));
    }

    /** Stores the flag. Every broker sees it once the future completes, if it reads with a refresh. */
    public static CompletableFuture<Void> set(PulsarService pulsar, TopicName topic, boolean enabled) {
        return pulsar.getPulsarResources().getScalableTopicResources().updateScalableTopicAsync(topic, metadata -> {
            Map<String, String> properties =
                    new HashMap<>(Objects.requireNonNullElse(metadata.getProperties(), Map.of()));
            if (enabled) {
                properties.put(PROPERTY, "true");
            } else {
                properties.remove(PROPERTY);
            }
            metadata.setProperties(properties);
            return metadata;
        });
    }
}
