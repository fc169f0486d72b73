package io.entrybuckets.quorum.internal.pulsar;

import static io.entrybuckets.quorum.internal.pulsar.Reflection.find;
import static io.entrybuckets.quorum.internal.pulsar.Reflection.method;
import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.ClusterTopic;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;

/**
 * Asks a cluster whether it has a topic, and in which segments. Pulsar's consumers and producers create one that is missing, so a misspelt
 * name would look like a cluster with nothing to say. Its client can ask without that, but has no public way to.
 */
final class TopicLookup {
    private static final Field CLIENT = find("ProducerBuilderV5", type -> type.getDeclaredField("client"));
    private static final Method CONNECTIONS = method("PulsarClientV5", "v4Client");
    private static final Constructor<?> WATCH = find(
            "DagWatchClient",
            type -> type.getDeclaredConstructor(PulsarClientImpl.class, TopicName.class, boolean.class));
    private static final Method START = method("DagWatchClient", "start");
    private static final Method SEALED = method("ClientSegmentLayout", "sealedSegments");
    private static final Method ACTIVE = method("ClientSegmentLayout", "activeSegments");
    private static final Method SEGMENT_ID = method("SegmentRouter$ActiveSegment", "segmentId");
    private static final Method LOG_NAME = method("SegmentRouter$ActiveSegment", "attachTopicName");
    private static final Method V5_FAILURE = method("V5ExceptionMappings", "toV5Exception", Throwable.class);
    private static final Constructor<?> V5_MESSAGE = find(
            "MessageV5", type -> type.getDeclaredConstructor(org.apache.pulsar.client.api.Message.class, long.class));

    /** Each segment's log by its id, which is higher than its parents', and the client that can read them. */
    record Layout(PulsarClientImpl client, SortedMap<Long, String> logs) {}

    private TopicLookup() {}

    /** Fails if this Pulsar client cannot be asked. */
    static void checkSupported() {
        requireNonNull(CLIENT);
    }

    /** Fails with a {@code NotFoundException} if the topic is missing. A client that is not built on Pulsar's passes. */
    static CompletableFuture<?> requireExisting(ClusterTopic cluster) {
        return FutureUtil.supplySafely(() -> isPulsars(cluster)
                        ? layout(cluster).thenApply(layout -> true)
                        : CompletableFuture.completedFuture(true))
                .exceptionallyCompose(wrapped -> {
                    Throwable failure = FutureUtil.unwrapCompletionException(wrapped);
                    if (failure instanceof org.apache.pulsar.client.api.PulsarClientException.NotFoundException) {
                        return CompletableFuture.failedFuture(
                                new PulsarClientException.NotFoundException(
                                        cluster.topic()
                                                + " does not exist: correct the name, or create it with 'pulsar-admin scalable-topics create'"));
                    }
                    // So that a refused connection or credential comes as it would from subscribing.
                    return CompletableFuture.failedFuture(
                            (Throwable) Failable.get(() -> V5_FAILURE.invoke(null, failure)));
                });
    }

    /** Fails for a client that is not built on Pulsar's. */
    static CompletableFuture<Layout> layout(ClusterTopic cluster) {
        try {
            Object builder = cluster.client().newProducer(Schema.bytes());
            PulsarClientImpl connections = (PulsarClientImpl) CONNECTIONS.invoke(CLIENT.get(builder));
            AutoCloseable watch =
                    (AutoCloseable) WATCH.newInstance(connections, TopicName.get(cluster.topic()), /* create= */ false);
            return ((CompletableFuture<?>) START.invoke(watch))
                    .whenComplete((layout, failure) -> Failable.run(watch::close))
                    .thenApply(layout -> new Layout(connections, Failable.get(() -> logsOf(layout))));
        } catch (ReflectiveOperationException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** A message of a segment's log, as a consumer of the topic would get it. */
    @SuppressWarnings("unchecked") // It wraps a message of bytes.
    static Message<byte[]> asV5(org.apache.pulsar.client.api.Message<byte[]> message, long segment) {
        return (Message<byte[]>) Failable.get(() -> V5_MESSAGE.newInstance(message, segment));
    }

    /** A client that wraps Pulsar's, as EntryBuckets.builder()'s does, still hands out Pulsar's builder. */
    private static boolean isPulsars(ClusterTopic cluster) {
        return CLIENT.getDeclaringClass().isInstance(cluster.client().newProducer(Schema.bytes()));
    }

    private static SortedMap<Long, String> logsOf(Object layout) throws ReflectiveOperationException {
        SortedMap<Long, String> logs = new TreeMap<>();
        for (Method segments : List.of(SEALED, ACTIVE)) {
            for (Object segment : (List<?>) segments.invoke(layout)) {
                logs.put((Long) SEGMENT_ID.invoke(segment), (String) LOG_NAME.invoke(segment));
            }
        }
        return logs;
    }
}
