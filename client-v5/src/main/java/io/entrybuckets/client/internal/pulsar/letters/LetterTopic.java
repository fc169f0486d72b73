package io.entrybuckets.client.internal.pulsar.letters;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.LayoutWatch;
import io.entrybuckets.client.internal.pulsar.link.StockClient;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.TopicNames;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.Murmur3_32Hash;

/** A dead-letter topic's logs at one moment. */
record LetterTopic(Layout layout, Map<Long, String> logs) {
    /** Looks a topic up. Pulsar creates a missing one if it would for any producer. */
    static CompletableFuture<LetterTopic> find(StockClient client, TopicName name) {
        return lookUp(client.connections(), name)
                .exceptionallyCompose(error -> Errors.toV5(error) instanceof PulsarClientException.NotFoundException
                        ? create(client, name)
                        : CompletableFuture.failedFuture(error));
    }

    /** Returns the log that Pulsar's own producer chooses for a key by default. */
    String logOf(String key) {
        long id;
        if (layout.segments().lastKey() < layout.partitions()) {
            id = (key.hashCode() & Integer.MAX_VALUE) % layout.partitions();
        } else {
            int hash = Murmur3_32Hash.makeRawHash(key.getBytes(UTF_8)) >>> Short.SIZE;
            id = layout.segments().values().stream()
                    .filter(segment -> !segment.sealed() && segment.keys().contains(hash))
                    .findAny()
                    .orElseThrow()
                    .id();
        }
        return requireNonNull(logs.get(id));
    }

    private static CompletableFuture<LetterTopic> create(StockClient client, TopicName name) {
        if (name.getDomain() == TopicDomain.topic) {
            return client.v5()
                    .newProducer(Schema.bytes())
                    .topic(name.toString())
                    .createAsync()
                    .thenCompose(producer -> producer.async().close())
                    .thenCompose(closed -> lookUp(client.connections(), name));
        }
        // This creates at most the count of partitions. Each log comes with its first producer.
        return client.connections()
                .getPartitionedTopicMetadata(
                        name.toString(),
                        /* metadataAutoCreationEnabled= */ true,
                        /* useFallbackForNonPIP344Brokers= */ false)
                .thenApply(found ->
                        new LetterTopic(Layout.classic(found.partitions), TopicNames.logs(name, found.partitions)));
    }

    static CompletableFuture<LetterTopic> lookUp(PulsarClientImpl client, TopicName name) {
        CompletableFuture<LetterTopic> found = new CompletableFuture<>();
        ScheduledExecutorService loop = client.eventLoopGroup().next();
        LayoutWatch watch = new LayoutWatch(client, name, loop, new LayoutWatch.Listener() {
            @Override
            public void onLayout(Layout layout, Map<Long, String> names) {
                found.complete(new LetterTopic(layout, names));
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
                if (Errors.isFinal(Errors.toV5(cause))) {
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
