package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.Map;
import java.util.Objects;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * A scalable or a classic topic at one moment.
 *
 * @param name of the scalable topic, if the classic one that was asked for has been migrated to it
 * @param logs the name under which Pulsar loads each segment, by id
 * @param inherited the properties that count where it has none of its own. {@link Topics#read} finds them out
 */
public record TopicLayout(
        TopicName name,
        Layout layout,
        Map<Long, String> logs,
        Map<String, String> properties,
        Map<String, String> inherited) {
    /** A topic as it is stored. */
    public TopicLayout(
            TopicName name, Layout layout, Map<Long, String> logs, @Nullable Map<String, String> properties) {
        this(name, layout, logs, Objects.requireNonNullElse(properties, Map.of()), Map.of());
    }

    TopicLayout inheriting(Map<String, String> others) {
        return new TopicLayout(name, layout, logs, properties, others);
    }

    /** Whether it is enabled, if it has a property of its own that says so. */
    @Nullable
    Boolean flag() {
        String value = properties.get(Identity.ENABLED_PROPERTY);
        return value == null ? null : Boolean.valueOf(value);
    }

    public boolean enabled() {
        return Objects.requireNonNullElse(flag(), Boolean.parseBoolean(inherited.get(Identity.ENABLED_PROPERTY)));
    }

    public KeySharedFlags keyShared() {
        return isClassic() ? new KeySharedFlags(properties, inherited) : KeySharedFlags.NONE;
    }

    public boolean keyIndex() {
        return Boolean.parseBoolean(properties.get(Catalog.KEY_INDEX_PROPERTY));
    }

    public boolean isClassic() {
        return Topics.isClassic(name);
    }

    public String logOf(long segmentId) {
        return requireNonNull(logs.get(segmentId));
    }
}
