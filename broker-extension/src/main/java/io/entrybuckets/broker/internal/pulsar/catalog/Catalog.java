package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.wire.Identity;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Where Pulsar keeps one kind of topic: classic or scalable. */
public interface Catalog {
    /** The topic property that asks for a key index. */
    String KEY_INDEX_PROPERTY = Identity.PREFIX + "key-index";

    /** Reads the name of a log. */
    SegmentId identify(TopicName log);

    /** With {@code fresh}, it reads past the broker's caches, and so sees a change that another broker has just made. */
    CompletableFuture<Optional<TopicLayout>> read(TopicName topic, boolean fresh);

    /** Stores one of a topic's flags, or removes it. */
    CompletableFuture<Void> setFlag(TopicName topic, String property, @Nullable Boolean flag);

    CompletableFuture<List<TopicName>> list(NamespaceName namespace);

    /** Returns the nodes of the metadata store that {@link #read} depends on. */
    List<String> pathsOf(TopicName topic);

    /** Whether the topic as a whole has a subscription. It reads past the broker's caches. */
    CompletableFuture<Boolean> has(TopicLayout topic, String subscription);

    /** Makes a subscription exist in every segment, and known to Pulsar, unless it is. No member reads before that. */
    CompletableFuture<Void> register(TopicLayout topic, String subscription, boolean startAtLatest);
}
