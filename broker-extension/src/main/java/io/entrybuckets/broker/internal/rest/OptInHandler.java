package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;

/** Enables, disables and lists topics. Asking for the state that a topic is already in changes nothing. */
record OptInHandler(PulsarService pulsar) {
    /** How many topics a list reads at once. */
    private static final int PARALLEL_READS = 32;

    /**
     * The JSON of a namespace.
     *
     * @param enabled whether its new topics are
     * @param topics the enabled ones
     */
    record Listing(String namespace, boolean enabled, List<String> topics) {}

    CompletableFuture<Reply> set(TopicName topic, Request request, boolean enabled) {
        return Audit.change(
                request,
                verb(enabled) + topic,
                () -> new Topics(pulsar).setEnabled(topic, enabled).thenApply(exists -> {
                    if (!exists) {
                        throw RouteException.noSuchTopic(topic);
                    }
                    return Reply.NO_CONTENT;
                }));
    }

    CompletableFuture<Reply> set(NamespaceName namespace, Request request, boolean enabled) {
        return Audit.change(
                        request,
                        verb(enabled) + "namespace " + namespace,
                        () -> requireExists(namespace)
                                .thenCompose(exists -> new Topics(pulsar).setEnabled(namespace, enabled)))
                .thenApply(done -> Reply.NO_CONTENT);
    }

    CompletableFuture<Reply> list(NamespaceName namespace) {
        Topics topics = new Topics(pulsar);
        return requireExists(namespace)
                .thenCompose(exists -> topics.list(namespace))
                .thenCompose(names -> enabledAmong(topics, names))
                .thenCombine(
                        topics.isEnabled(namespace),
                        (names, enabled) -> Reply.json(new Listing(namespace.toString(), enabled, names)));
    }

    private static CompletableFuture<List<String>> enabledAmong(Topics topics, List<TopicName> names) {
        CompletableFuture<List<String>> enabled = CompletableFuture.completedFuture(new ArrayList<>());
        for (int from = 0; from < names.size(); from += PARALLEL_READS) {
            List<TopicName> some = names.subList(from, Math.min(names.size(), from + PARALLEL_READS));
            enabled = enabled.thenCompose(soFar -> Futures.all(
                            some.stream().map(topics::read).toList())
                    .thenApply(read -> {
                        read.stream()
                                .flatMap(Optional::stream)
                                .filter(TopicLayout::enabled)
                                .forEach(topic -> soFar.add(topic.name().toString()));
                        return soFar;
                    }));
        }
        return enabled;
    }

    private CompletableFuture<Void> requireExists(NamespaceName namespace) {
        return pulsar.getPulsarResources()
                .getNamespaceResources()
                .namespaceExistsAsync(namespace)
                .thenAccept(exists -> {
                    if (!exists) {
                        throw new RouteException(
                                HTTP_NOT_FOUND,
                                "Namespace " + namespace
                                        + " does not exist: check the name, or create it with 'pulsar-admin namespaces create'.");
                    }
                });
    }

    private static String verb(boolean enabled) {
        return enabled ? "enable " : "disable ";
    }
}
