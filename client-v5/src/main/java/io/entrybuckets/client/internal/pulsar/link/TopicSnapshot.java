package io.entrybuckets.client.internal.pulsar.link;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.RawHash;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.naming.TopicName;

/** A topic's logs at one moment. */
public record TopicSnapshot(Layout layout, Map<Long, String> logs) {
    /** Looks a topic up. Pulsar creates a missing one if it would for any producer. */
    public static CompletableFuture<TopicSnapshot> findOrCreate(PulsarClientImpl client, TopicName name) {
        return lookUp(client, name, /* create= */ false)
                .exceptionallyCompose(error -> Errors.toV5(error) instanceof PulsarClientException.NotFoundException
                        ? lookUp(client, name, /* create= */ true)
                        : CompletableFuture.failedFuture(error));
    }

    /** Returns the log that Pulsar's own producer chooses for a key by default. */
    public String logOf(String key) {
        long id;
        if (layout.segments().lastKey() < layout.partitions()) {
            id = (key.hashCode() & Integer.MAX_VALUE) % layout.partitions();
        } else {
            int hash = RawHash.amongSegments(key);
            id = layout.segments().values().stream()
                    .filter(segment -> !segment.sealed() && segment.keys().contains(hash))
                    .findAny()
                    .orElseThrow()
                    .id();
        }
        return requireNonNull(logs.get(id));
    }

    /** Of a classic topic, {@code create} makes at most the count of partitions. Each log comes with its first client. */
    public static CompletableFuture<TopicSnapshot> lookUp(PulsarClientImpl client, TopicName name, boolean create) {
        CompletableFuture<TopicSnapshot> found = new CompletableFuture<>();
        ScheduledExecutorService loop = client.eventLoopGroup().next();
        LayoutWatch watch = new LayoutWatch(client, name, create, loop, new LayoutWatch.Listener() {
            @Override
            public void onLayout(Layout layout, Map<Long, String> names) {
                found.complete(new TopicSnapshot(layout, names));
            }

            @Override
            public void onTopicMissing() {
                found.completeExceptionally(new PulsarClientException.NotFoundException("it does not exist"));
            }

            @Override
            public void onNoScalableTopics() {
                found.completeExceptionally(new PulsarClientException.InvalidConfigurationException(
                        "the broker has no scalable topics, which need Pulsar 5.0. Name a classic topic in full, as"
                                + " persistent://TENANT/NAMESPACE/TOPIC"));
            }

            @Override
            public void onLookupFailed(Throwable cause) {
                PulsarClientException error = Errors.toV5(cause);
                // Pulsar says "not found" to whatever has kept it from creating a topic.
                if (Errors.isFinal(error) || (create && error instanceof PulsarClientException.NotFoundException)) {
                    found.completeExceptionally(cause);
                }
            }
        });
        long timeoutMillis = client.getConfiguration().getOperationTimeoutMs();
        ScheduledFuture<?> deadline = loop.schedule(
                () -> found.completeExceptionally(new PulsarClientException.TimeoutException(
                        "no broker has found it within " + timeoutMillis + " ms")),
                timeoutMillis,
                TimeUnit.MILLISECONDS);
        found.whenCompleteAsync(
                (topic, error) -> {
                    deadline.cancel(false);
                    watch.close();
                },
                loop);
        loop.execute(watch::refresh);
        return found;
    }
}
