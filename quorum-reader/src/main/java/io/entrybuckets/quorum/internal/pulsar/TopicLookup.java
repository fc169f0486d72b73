package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.ClusterTopic;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;

/**
 * Asks a cluster whether it has a topic. Pulsar's consumers and producers create one that is missing, so a misspelt
 * name would look like a cluster with nothing to say. Its client can ask without that, but has no public way to.
 */
final class TopicLookup {
    private static final Internals PULSAR = Internals.find();

    private TopicLookup() {}

    /** Fails if this Pulsar client cannot be asked. */
    static void checkSupported() {
        requireNonNull(PULSAR);
    }

    /** Fails with a {@code NotFoundException} if the topic is missing. A client that is not built on Pulsar's passes. */
    static CompletableFuture<?> requireExisting(ClusterTopic cluster) {
        return FutureUtil.supplySafely(() -> lookUp(cluster)).exceptionallyCompose(wrapped -> {
            Throwable failure = FutureUtil.unwrapCompletionException(wrapped);
            return CompletableFuture.failedFuture(
                    failure instanceof org.apache.pulsar.client.api.PulsarClientException.NotFoundException
                            ? new PulsarClientException.NotFoundException(cluster.topic() + " does not exist: correct"
                                    + " the name, or create it with 'pulsar-admin scalable-topics create'")
                            : PULSAR.asV5(failure));
        });
    }

    private static CompletableFuture<Boolean> lookUp(ClusterTopic cluster) {
        // A client that wraps Pulsar's, as EntryBuckets.builder()'s does, still hands out Pulsar's builder.
        Object builder = cluster.client().newProducer(Schema.bytes());
        if (!PULSAR.client.getDeclaringClass().isInstance(builder)) {
            return CompletableFuture.completedFuture(true);
        }
        try {
            Object connections = PULSAR.connections.invoke(PULSAR.client.get(builder));
            AutoCloseable watch = (AutoCloseable)
                    PULSAR.watch.newInstance(connections, TopicName.get(cluster.topic()), /* create= */ false);
            return ((CompletableFuture<?>) PULSAR.start.invoke(watch))
                    .whenComplete((layout, failure) -> close(watch))
                    .thenApply(layout -> true);
        } catch (ReflectiveOperationException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static void close(AutoCloseable watch) {
        try {
            watch.close();
        } catch (Exception declaresNone) {
            throw new IllegalStateException(declaresNone);
        }
    }

    private record Internals(Field client, Method connections, Constructor<?> watch, Method start, Method toV5) {
        static Internals find() {
            try {
                Class<?> watch = named("DagWatchClient");
                return new Internals(
                        open(named("ProducerBuilderV5").getDeclaredField("client")),
                        open(named("PulsarClientV5").getDeclaredMethod("v4Client")),
                        open(watch.getDeclaredConstructor(PulsarClientImpl.class, TopicName.class, boolean.class)),
                        open(watch.getDeclaredMethod("start")),
                        open(named("V5ExceptionMappings").getDeclaredMethod("toV5Exception", Throwable.class)));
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
