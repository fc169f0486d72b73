package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Where Pulsar keeps one kind of topic: classic or scalable. */
public interface Catalog {
    /** The topic property that asks for a key index. */
    String KEY_INDEX_PROPERTY = Identity.PREFIX + "key-index";

    /**
     * A topic as it is stored.
     *
     * @param flag whether it is enabled, if it has a property of its own that says so
     */
    record Found(
            TopicName name,
            Layout layout,
            Map<Long, String> logs,
            @Nullable Boolean flag,
            boolean keyIndex) {
        public Found(TopicName name, Layout layout, Map<Long, String> logs, @Nullable Map<String, String> properties) {
            this(
                    name,
                    layout,
                    logs,
                    flagIn(properties),
                    properties != null && Boolean.parseBoolean(properties.get(KEY_INDEX_PROPERTY)));
        }

        static @Nullable Boolean flagIn(@Nullable Map<String, String> properties) {
            String value = properties == null ? null : properties.get(Identity.ENABLED_PROPERTY);
            return value == null ? null : Boolean.valueOf(value);
        }
    }

    /** With {@code fresh}, it reads past the broker's caches, and so sees a change that another broker has just made. */
    CompletableFuture<Optional<Found>> read(TopicName topic, boolean fresh);

    /** Stores one of a topic's flags, or removes it. */
    CompletableFuture<Void> setFlag(TopicName topic, String property, @Nullable Boolean flag);

    CompletableFuture<List<TopicName>> list(NamespaceName namespace);

    /** Returns the nodes of the metadata store that {@link #read} depends on. */
    List<String> pathsOf(TopicName topic);

    /** Makes a subscription exist in every segment, and known to Pulsar, unless it is. No member reads before that. */
    CompletableFuture<Void> register(TopicLayout topic, String subscription, boolean startAtLatest);
}
