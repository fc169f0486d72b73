package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import java.util.Map;
import org.apache.pulsar.common.naming.TopicName;

/**
 * A scalable or a classic topic at one moment.
 *
 * @param name of the scalable topic, if the classic one that was asked for has been migrated to it
 * @param logs the name under which Pulsar loads each segment, by id
 */
public record TopicLayout(TopicName name, boolean enabled, boolean keyIndex, Layout layout, Map<Long, String> logs) {
    public boolean isClassic() {
        return Topics.isClassic(name);
    }

    public String logOf(long segmentId) {
        return requireNonNull(logs.get(segmentId));
    }
}
