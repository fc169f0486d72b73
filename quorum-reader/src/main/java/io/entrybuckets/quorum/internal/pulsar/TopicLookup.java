package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.ClusterTopic;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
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
    private static final Internals PULSAR = Internals.find();

    /** Each segment's log by its id, which is higher than its parents', and the client that can read them. */
    record Layout(PulsarClientImpl client, SortedMap<Long, String> logs) {}

    private TopicLookup() {}

    /** Fails if this Pulsar client cannot be asked. */
    static void checkSupported() {
        requireNonNull(PULSAR);
    }

    /** Fails with a {@code NotFoundException} if the topic is missing. A client that is not built on Pulsar's passes. */
    static CompletableFuture<?> requireExisting(ClusterTopic cluster) {
        return FutureUtil.supplySafely(() -> isPulsars(cluster)
                        ? layout(cluster).thenApply(layout -> true)
                        : CompletableFuture.completedFuture(true))
                .exceptionallyCompose(wrapped -> {
                    Throwable failure = FutureUtil.unwrapCompletionException(wrapped);
                    return CompletableFuture.failedFuture(
                            failure instanceof org.apache.pulsar.client.api.PulsarClientException.NotFoundException
                                    ? new PulsarClientException.NotFoundException(
                                            cluster.topic() + " does not exist: correct"
                                                    + " the name, or create it with 'pulsar-admin scalable-topics create'")
                                    : PULSAR.asV5(failure));
                });
    }

    /** Fails for a client that is not built on Pulsar's. */
    static CompletableFuture<Layout> layout(ClusterTopic cluster) {
        try {
            Object builder = cluster.client().newProducer(Schema.bytes());
            PulsarClientImpl connections = (PulsarClientImpl) PULSAR.connections.invoke(PULSAR.client.get(builder));
            AutoCloseable watch = (AutoCloseable)
                    PULSAR.watch.newInstance(connections, TopicName.get(cluster.topic()), /* create= */ false);
            return ((CompletableFuture<?>) PULSAR.start.invoke(watch))
                    .whenComplete((layout, failure) -> close(watch))
                    .thenApply(layout -> new Layout(connections, logsOf(layout)));
        } catch (ReflectiveOperationException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** A message of a segment's log, as a consumer of the topic would get it. */
    @SuppressWarnings("unchecked") // It wraps a message of bytes.
    static Message<byte[]> asV5(org.apache.pulsar.client.api.Message<byte[]> message, long segment) {
        try {
            return (Message<byte[]>) PULSAR.message.newInstance(message, segment);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A client that wraps Pulsar's, as EntryBuckets.builder()'s does, still hands out Pulsar's builder. */
    private static boolean isPulsars(ClusterTopic cluster) {
        return PULSAR.client.getDeclaringClass().isInstance(cluster.client().newProducer(Schema.bytes()));
    }

    private static SortedMap<Long, String> logsOf(Object layout) {
        SortedMap<Long, String> logs = new TreeMap<>();
        try {
            for (Method segments : List.of(PULSAR.sealed, PULSAR.active)) {
                for (Object segment : (List<?>) segments.invoke(layout)) {
                    logs.put((Long) PULSAR.segmentId.invoke(segment), (String) PULSAR.log.invoke(segment));
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return logs;
    }

    private static void close(AutoCloseable watch) {
        try {
            watch.close();
        } catch (Exception declaresNone) {
            throw new IllegalStateException(declaresNone);
        }
    }

    private record Internals(
            Field client,
            Method connections,
            Constructor<?> watch,
            Method start,
            Method toV5,
            Method sealed,
            Method active,
            Method segmentId,
            Method log,
            Constructor<?> message) {
        static Internals find() {
            try {
                Class<?> watch = named("DagWatchClient");
                Class<?> layout = named("ClientSegmentLayout");
                Class<?> segment = named("SegmentRouter$ActiveSegment");
                return new Internals(
                        open(named("ProducerBuilderV5").getDeclaredField("client")),
                        open(named("PulsarClientV5").getDeclaredMethod("v4Client")),
                        open(watch.getDeclaredConstructor(PulsarClientImpl.class, TopicName.class, boolean.class)),
                        open(watch.getDeclaredMethod("start")),
                        open(named("V5ExceptionMappings").getDeclaredMethod("toV5Exception", Throwable.class)),
                        open(layout.getDeclaredMethod("sealedSegments")),
                        open(layout.getDeclaredMethod("activeSegments")),
                        open(segment.getDeclaredMethod("segmentId")),
                        open(segment.getDeclaredMethod("attachTopicName")),
                        open(named("MessageV5")
                                .getDeclaredConstructor(org.apache.pulsar.client.api.Message.class, long.class)));
            } catch (ReflectiveOperationException e) {
                throw new LinkageError(
                        "Pulsar's client lacks " + e.getMessage() + ": use the unshaded pulsar-client-v5 5.0", e);
            }
        }

        /** So that a refused connection or credential comes as it would from subscribing. */
        Throwable asV5(Throwable failure) {
            try {
                return (Throwable) toV5.invoke(null, failure);
            } catch (ReflectiveOperationException unmapped) {
                return failure;
            }
        }

        private static Class<?> named(String name) throws ClassNotFoundException {
            return Class.forName("org.apache.pulsar.client.impl.v5." + name);
        }

        private static <T extends AccessibleObject> T open(T member) {
            member.setAccessible(true);
            return member;
        }
    }
}
