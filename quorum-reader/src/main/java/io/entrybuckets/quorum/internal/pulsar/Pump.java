package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.internal.slots.Connection;
import io.entrybuckets.quorum.internal.slots.CopyBatch;
import io.entrybuckets.quorum.internal.slots.Limits;
import io.entrybuckets.quorum.internal.slots.Origin;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that subscribes to one cluster and feeds the reader, so that a cluster can hold up only itself. */
final class Pump implements Connection {
    private static final Logger LOG = LoggerFactory.getLogger(Pump.class);

    /** Fixed, so that a reader that crashed takes its own place again instead of waiting for Pulsar to free it. */
    private static final String CONSUMER_NAME = "quorum-reader";

    private static final long FIRST_PAUSE_MILLIS = 500;
    private static final long LONGEST_PAUSE_MILLIS = 30_000;

    /** The oldest beyond this are forgotten, which only makes a look longer. */
    private static final int MAX_COUNTED_SEGMENTS = 4 * Limits.SLOTS;

    private final PulsarReader<?> reader;
    private final Origin origin;
    private final ClusterTopic cluster;
    private final String subscription;
    private final Supplier<BatchBuilder> builders;
    private final BatchBuilder batches;
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private final Thread thread;
    private volatile @Nullable StreamConsumer<byte[]> consumer;
    private volatile boolean closed;

    /** The last message of each segment that the reader has taken. The pump's thread replaces it. */
    private volatile Map<Long, org.apache.pulsar.client.api.MessageId> counted = Map.of();

    /** The reader's lock owns it. */
    private @Nullable Thread scout;

    /** It begins once its predecessors are gone: they have its consumer's name, and perhaps its subscription. */
    Pump(
            PulsarReader<?> reader,
            Origin origin,
            ClusterTopic cluster,
            String subscription,
            Supplier<BatchBuilder> builders,
            Future<?> predecessors) {
        this.reader = reader;
        this.origin = origin;
        this.cluster = cluster;
        this.subscription = subscription;
        this.builders = builders;
        batches = builders.get();
        thread = Threads.daemon("quorum-reader-" + origin.name(), () -> run(predecessors));
    }

    void start() {
        thread.start();
    }

    /** Completes when its consumer is closed. */
    CompletableFuture<Void> finished() {
        return finished;
    }

    /** Whether it is on its way out of what may be the subscription that a new pump wants. */
    boolean isLeaving(String name, ClusterTopic wanted) {
        return closed && (origin.name().equals(name) || cluster.equals(wanted));
    }

    @Override
    public void acknowledge(Object id) {
        try {
            requireNonNull(consumer).acknowledgeCumulative((MessageId) id);
        } catch (RuntimeException refused) {
            LOG.warn("Cluster {} did not take an acknowledgement, and will deliver again", origin.name(), refused);
        }
    }

    @Override
    public void look() {
        scout = Threads.daemon(
                "quorum-scout-" + origin.name(), new Scout(reader, origin, cluster, builders.get(), counted));
        scout.start();
    }

    @Override
    public void close() {
        closed = true;
        if (scout != null) {
            scout.interrupt();
        }
        thread.interrupt();
    }

    private void run(Future<?> predecessors) {
        CompletableFuture<StreamConsumer<byte[]>> attempt = CompletableFuture.failedFuture(new CancellationException());
        try {
            predecessors.get();
            for (long pause = FIRST_PAUSE_MILLIS; consumer == null; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
                attempt = subscribe();
                awaitConsumer(attempt, pause);
            }
            pump(consumer);
        } catch (InterruptedException | ExecutionException ended) {
            LOG.debug("Stopped reading cluster {}", origin.name(), ended);
        } catch (RuntimeException | Error failure) {
            reader.breakDown(failure);
        } finally {
            attempt.thenCompose(open -> open.async().close()).whenComplete((any, failure) -> finished.complete(null));
        }
    }

    private CompletableFuture<StreamConsumer<byte[]>> subscribe() {
        return TopicLookup.requireExisting(cluster)
                .thenCompose(exists -> cluster.client()
                        .newStreamConsumer(Schema.bytes())
                        .topic(cluster.topic())
                        .subscriptionName(subscription)
                        .consumerName(CONSUMER_NAME)
                        .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST)
                        .subscribeAsync());
    }

    private void awaitConsumer(Future<StreamConsumer<byte[]>> attempt, long pauseMillis) throws InterruptedException {
        try {
            consumer = attempt.get();
        } catch (ExecutionException failure) {
            fail(FutureUtil.unwrapCompletionException(failure), pauseMillis);
        }
    }

    private void pump(StreamConsumer<byte[]> from) throws InterruptedException {
        Segments segments = Segments.of(from);
        try {
            while (!closed) {
                reader.awaitRoom(origin);
                fill(from, segments);
                Optional<QuorumEvent<?>> rejection = batches.rejection(origin.name());
                List<CopyBatch> filled = batches.finish(segments);
                reader.change(merge -> {
                    rejection.ifPresent(merge::report);
                    filled.forEach(batch -> merge.accept(origin, batch));
                });
                if (segments == Segments.APART) {
                    noteCounted(filled);
                }
            }
        } catch (PulsarClientException | RuntimeException failure) {
            if (!closed) {
                fail(failure, FIRST_PAUSE_MILLIS);
                reader.change(merge -> merge.reconnect(origin));
            }
        }
    }

    private void noteCounted(List<CopyBatch> taken) {
        var places = new TreeMap<>(counted);
        taken.forEach(batch -> places.put(batch.segment(), Segments.placeOf((MessageId) batch.lastId())));
        while (places.size() > MAX_COUNTED_SEGMENTS) {
            places.pollFirstEntry();
        }
        counted = places;
    }

    /** Waits for one message, and takes those that are ready behind it. */
    private void fill(StreamConsumer<byte[]> from, Segments segments) throws PulsarClientException {
        Message<byte[]> first = from.receive();
        long nowMillis = System.currentTimeMillis();
        for (Message<byte[]> next = first; next != null; next = batches.isFull() ? null : from.receive(Duration.ZERO)) {
            batches.add(segments.holding(next.id()), next, nowMillis);
        }
    }

    private void fail(Throwable cause, long pauseMillis) throws InterruptedException {
        LOG.warn(
                "Cannot read cluster {}, and will try again in {} ms: {}",
                origin.name(),
                pauseMillis,
                cause.toString());
        reader.change(merge -> {
            if (merge.hasRoom(origin)) {
                merge.report(new QuorumEvent.Unreachable<>(origin.name(), cause));
            }
        });
        Thread.sleep(pauseMillis);
    }
}
