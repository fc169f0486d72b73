package io.entrybuckets.broker.internal.pulsar;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.resources.ScalableTopicResources;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.metadata.api.MetadataStore;
import org.apache.pulsar.metadata.api.MetadataStoreException;

/**
 * Knows since when a subscription reads a whole namespace, so that a topic that was made later starts at its first
 * message, even if no consumer ran then. Each topic that is read that way has a mark, which goes when the topic does.
 * All times are the metadata store's own.
 */
final class NamespaceSubscriptions {
    private static final long NEVER = Long.MAX_VALUE;
    private static final byte[] VERSION = {1};

    private record Key(NamespaceName namespace, String subscription) {}

    private final ScalableTopicResources resources;
    private final MetadataStore store;

    /** A new consumer asks for all its topics at once, so they share a search. Guarded by this. */
    private final Map<Key, CompletableFuture<Long>> searches = new HashMap<>();

    NamespaceSubscriptions(ScalableTopicResources resources) {
        this.resources = resources;
        store = resources.getStore();
    }

    /** Marks a topic. Gives whether the subscription is new to it, yet read the namespace before it was made. */
    CompletableFuture<Boolean> join(TopicName topic, String subscription) {
        return readSince(topic, subscription)
                .thenCompose(since -> since != NEVER
                        ? CompletableFuture.completedFuture(false)
                        : search(new Key(topic.getNamespaceObject(), subscription))
                                .thenCombine(
                                        createdAt(resources.topicPath(topic)),
                                        (oldest, made) -> oldest != NEVER && oldest <= made)
                                .thenCompose(older -> mark(topic, subscription).thenApply(marked -> older)));
    }

    private CompletableFuture<Boolean> mark(TopicName topic, String subscription) {
        return Admin.orElse(
                store.put(markOf(topic, subscription), VERSION, Optional.of(-1L))
                        .thenApply(stat -> true),
                MetadataStoreException.BadVersionException.class,
                false);
    }

    private synchronized CompletableFuture<Long> search(Key key) {
        CompletableFuture<Long> search = searches.get(key);
        if (search == null) {
            search = resources.listScalableTopicsAsync(key.namespace()).thenCompose(topics -> {
                List<CompletableFuture<Long>> times = topics.stream()
                        .map(topic -> readSince(TopicName.get(topic), key.subscription()))
                        .toList();
                return FutureUtil.waitForAll(times)
                        .thenApply(all ->
                                times.stream().map(CompletableFuture::join).reduce(NEVER, Math::min));
            });
            searches.put(key, search);
            search.whenComplete((found, error) -> forget(key));
        }
        return search;
    }

    private synchronized void forget(Key key) {
        searches.remove(key);
    }

    /** A mark outlives a subscription that is deleted, so it counts only together with a registration. */
    private CompletableFuture<Long> readSince(TopicName topic, String subscription) {
        return createdAt(markOf(topic, subscription))
                .thenCompose(marked -> marked == NEVER
                        ? CompletableFuture.completedFuture(NEVER)
                        : createdAt(resources.subscriptionPath(topic, SubscriptionNodes.nodeOf(subscription)))
                                .thenApply(registered -> Math.max(marked, registered)));
    }

    private CompletableFuture<Long> createdAt(String path) {
        return store.get(path)
                .thenApply(node -> node.map(found -> found.getStat().getCreationTimestamp())
                        .orElse(NEVER));
    }

    private String markOf(TopicName topic, String subscription) {
        return resources.topicPath(topic) + "/entry-buckets/in-namespace/" + SubscriptionNodes.nodeOf(subscription);
    }
}
