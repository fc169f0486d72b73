package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.rest.http.Audit;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Enables, disables and lists topics. Asking for the state that a topic is already in changes nothing. */
record OptInHandler(PulsarService pulsar, Topics topics, ReadHandler reads) {
    /**
     * The JSON of a namespace.
     *
     * @param enabled whether its new topics are
     * @param topics the enabled ones
     */
    record Listing(String namespace, boolean enabled, List<String> topics) {}

    CompletableFuture<Reply> set(TopicName topic, Request request, boolean enabled) {
        Boolean keyIndex = keyIndexIn(request, enabled);
        String index = keyIndex == null ? "" : keyIndex ? " with a key index" : " without a key index";
        return Audit.change(request, verb(enabled) + topic + index, () -> store(topic, enabled, keyIndex, request));
    }

    private CompletableFuture<Reply> store(
            TopicName topic, boolean enabled, @Nullable Boolean keyIndex, Request request) {
        return (keyIndex == null ? CompletableFuture.completedFuture(null) : topics.setKeyIndex(topic, keyIndex))
                .thenCompose(stored -> topics.setEnabled(topic, enabled))
                .thenApply(exists -> {
                    if (!exists) {
                        throw RouteException.noSuchTopic(topic);
                    } else if (Boolean.TRUE.equals(keyIndex)) {
                        reads.startIndexes(topic, request);
                    }
                    return Reply.NO_CONTENT;
                });
    }

    CompletableFuture<Reply> set(NamespaceName namespace, Request request, boolean enabled) {
        keyIndexIn(request, false);
        return Audit.change(
                        request,
                        verb(enabled) + "namespace " + namespace,
                        () -> requireExists(namespace).thenCompose(exists -> topics.setEnabled(namespace, enabled)))
                .thenApply(done -> Reply.NO_CONTENT);
    }

    CompletableFuture<Reply> list(NamespaceName namespace) {
        return requireExists(namespace)
                .thenCompose(exists -> topics.listEnabled(namespace))
                .thenCombine(
                        topics.isEnabled(namespace),
                        (names, enabled) -> Reply.json(new Listing(
                                namespace.toString(),
                                enabled,
                                names.stream().map(TopicName::toString).toList())));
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

    /** Returns null if the request leaves the key index as it is. */
    private static @Nullable Boolean keyIndexIn(Request request, boolean allowed) {
        String wanted = request.parameter("keyIndex").orElse(null);
        if (wanted != null && !(allowed && wanted.matches("(?i)true|false"))) {
            throw badRequest(
                    "A key index is chosen when one topic is enabled: give keyIndex=true or keyIndex=false there.");
        }
        return wanted == null ? null : Boolean.valueOf(wanted);
    }

    private static String verb(boolean enabled) {
        return enabled ? "enable " : "disable ";
    }
}
