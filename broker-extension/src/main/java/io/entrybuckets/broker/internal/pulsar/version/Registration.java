package io.entrybuckets.broker.internal.pulsar.version;

import io.entrybuckets.broker.internal.pulsar.catalog.Admin;
import io.entrybuckets.broker.internal.pulsar.catalog.ClassicCatalog;
import io.entrybuckets.broker.internal.pulsar.catalog.Cursors;
import io.entrybuckets.broker.internal.pulsar.catalog.SubscriptionNodes;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.catalog.Watch;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.resources.ScalableTopicResources;
import org.apache.pulsar.client.admin.ScalableTopics;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.metadata.api.MetadataStore;

/**
 * A subscription's entry in its topic's metadata. Pulsar prunes a sealed segment, backlog and all, unless a registered
 * subscription still needs it. So no member reads before there is one, or after it has gone.
 */
final class Registration {
    private final PulsarService pulsar;
    private final ScalableTopicResources resources;
    private final TopicName topic;
    private final String subscription;
    private final String node;
    private final String path;

    Registration(PulsarService pulsar, TopicName topic, String subscription) {
        this.pulsar = pulsar;
        this.resources = pulsar.getPulsarResources().getScalableTopicResources();
        this.topic = topic;
        this.subscription = subscription;
        this.node = SubscriptionNodes.nodeOf(subscription);
        this.path = resources.subscriptionPath(topic, node);
    }

    /** Registers the subscription and creates its cursors, unless that has been done. */
    CompletableFuture<Void> ensure(TopicLayout layout, boolean startAtLatest) {
        return resources.getStore().get(path).thenCompose(found -> {
            if (found.isEmpty()) {
                return Cursors.createMissing(pulsar, layout, subscription, startAtLatest, this::cursorIn)
                        .thenCompose(created -> register());
            }
            return found.get().getValue().length > 0 ? CompletableFuture.completedFuture(null) : replaceContainer();
        });
    }

    CompletableFuture<Boolean> exists() {
        return resources
                .getStore()
                .get(path)
                .thenApply(found ->
                        found.filter(stored -> stored.getValue().length > 0).isPresent());
    }

    /** Reads past the cache. A migrated topic has none at first, and then the cursor in its anchor counts. */
    CompletableFuture<Boolean> existsOrIsDue(TopicLayout layout) {
        String anchor = layout.logOf(layout.layout().anchor());
        return resources
                .getStore()
                .sync(path)
                .thenCompose(synced -> exists())
                .thenCompose(exists -> !exists && Topics.isClassic(TopicName.get(anchor))
                        ? cursorIn(anchor).exists().get()
                        : CompletableFuture.completedFuture(exists));
    }

    /** Gives true while a registration that it has seen is deleted. */
    Watch.Source<Boolean> deletion() {
        // A migrated topic has none at first, and the empty node that stock consumers leave is none either.
        AtomicBoolean seen = new AtomicBoolean();
        MetadataStore store = resources.getStore();
        return new Watch.Source<>(
                topic,
                "the registration of " + subscription,
                List.of(path),
                () -> store.sync(path).thenCompose(synced -> store.get(path)).thenApply(found -> {
                    if (found.isPresent() && found.get().getValue().length > 0) {
                        seen.set(true);
                    }
                    return found.isEmpty() && seen.get();
                }));
    }

    /**
     * Stock consumers register only themselves. On ZooKeeper that makes the subscription's node an empty container,
     * which vanishes soon after the last of them, and which only a delete can turn into a lasting node.
     */
    private CompletableFuture<Void> replaceContainer() {
        return resources
                .listConsumersAsync(topic, node)
                .thenCompose(consumers -> resources
                        .getStore()
                        .deleteRecursive(path)
                        .thenCompose(deleted -> register())
                        .thenCompose(registered -> FutureUtil.waitForAll(consumers.stream()
                                .map(name -> resources.registerConsumerAsync(topic, node, name))
                                .toList())));
    }

    private CompletableFuture<Void> register() {
        return admin(admin -> admin.createSubscriptionAsync(
                topic.toString(), SubscriptionNodes.inUrl(node), ScalableSubscriptionType.STREAM));
    }

    /** Pulsar creates a segment's cursor at the earliest message, so "latest" is ours to apply. */
    private Cursors.Cursor cursorIn(String log) {
        if (Topics.isClassic(TopicName.get(log))) {
            return ClassicCatalog.cursor(pulsar, log, subscription);
        }
        String inUrl = SubscriptionNodes.inUrl(subscription);
        return new Cursors.Cursor(
                () -> admin(admin -> admin.getSegmentSubscriptionBacklogAsync(log, inUrl))
                        .thenApply(backlog -> true),
                atLatest -> admin(admin -> admin.createSegmentSubscriptionAsync(log, inUrl)
                        .thenCompose(created -> atLatest
                                ? admin.clearSegmentSubscriptionBacklogAsync(log, inUrl)
                                : CompletableFuture.completedFuture(null))));
    }

    private <T> CompletableFuture<T> admin(Function<ScalableTopics, CompletableFuture<T>> call) {
        return Admin.call(pulsar, admin -> call.apply(admin.scalableTopics()));
    }
}
