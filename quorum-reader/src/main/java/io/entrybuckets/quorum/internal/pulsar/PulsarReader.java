package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.quorum.internal.slots.Connection;
import io.entrybuckets.quorum.internal.slots.Limits;
import io.entrybuckets.quorum.internal.slots.Origin;
import io.entrybuckets.quorum.internal.slots.SlotMerge;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/** Runs a {@link SlotMerge} between a pump for each cluster, a ticker and the application. One lock guards it all. */
public final class PulsarReader<T> implements QuorumReader<T> {
    private static final long CLOSE_SECONDS = 5;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition hasEvent = lock.newCondition();
    private final Condition hasRoom = lock.newCondition();
    private final ScheduledExecutorService ticker =
            Executors.newSingleThreadScheduledExecutor(task -> Threads.daemon("quorum-reader-ticker", task));
    private final List<Pump> pumps = new ArrayList<>();
    private final Object identity = new Object();
    private final Schema<T> schema;
    private final String subscription;
    private final Limits limits;
    private final SlotMerge<ClusterTopic> merge;
    private boolean closed;
    private @Nullable Throwable bug;

    private PulsarReader(Schema<T> schema, String subscription, Limits limits, Optional<Positions> start) {
        this.schema = schema;
        this.subscription = subscription;
        this.limits = limits;
        merge = new SlotMerge<>(limits, start.map(Positions::offsets), this::connect);
    }

    public static <T> PulsarReader<T> start(
            Schema<T> schema,
            Quorum<ClusterTopic> clusters,
            String subscription,
            Limits limits,
            Optional<Positions> start) {
        Segments.checkSupported();
        TopicLookup.checkSupported();
        PulsarReader<T> reader = new PulsarReader<>(schema, subscription, limits, start);
        reader.ticker.scheduleWithFixedDelay(
                () -> reader.change(SlotMerge::tick), Limits.TICK_MILLIS, Limits.TICK_MILLIS, TimeUnit.MILLISECONDS);
        reader.change(merge -> merge.configure(clusters));
        return reader;
    }

    @Override
    public QuorumEvent<T> receive() throws PulsarClientException {
        return requireNonNull(take(Long.MAX_VALUE));
    }

    @Override
    public @Nullable QuorumEvent<T> receive(Duration timeout) throws PulsarClientException {
        return take(TimeUnit.NANOSECONDS.convert(timeout));
    }

    @SuppressWarnings("unchecked") // Only messages have a value, and the pumps gave each this reader's schema.
    private @Nullable QuorumEvent<T> take(long timeoutNanos) throws PulsarClientException {
        lock.lock();
        try {
            for (long left = timeoutNanos; left > 0 && !closed && !merge.hasEvent(); ) {
                left = hasEvent.awaitNanos(left);
            }
            checkOpen();
            boolean wasBackedUp = merge.isBackedUp();
            QuorumEvent<?> event = merge.takeEvent();
            if (wasBackedUp && !merge.isBackedUp()) {
                hasRoom.signalAll();
            }
            return (QuorumEvent<T>) event;
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new PulsarClientException("Interrupted", interrupt);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public QuorumCheckpoint checkpoint() {
        lock.lock();
        try {
            return new Positions(merge.positions(), identity, merge.receivedMessages());
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void acknowledge() {
        change(merge -> merge.acknowledge(merge.receivedMessages()));
    }

    @Override
    public void acknowledge(QuorumCheckpoint checkpoint) {
        Positions positions = Positions.of(checkpoint);
        if (!identity.equals(positions.reader())) {
            throw new IllegalArgumentException("Acknowledge the object that this reader's checkpoint() returned");
        }
        change(merge -> merge.acknowledge(positions.messages()));
    }

    @Override
    public void reconfigure(Quorum<ClusterTopic> clusters) throws PulsarClientException {
        ClusterTopics.distinct(clusters);
        lock.lock();
        try {
            change(merge -> merge.configure(clusters));
            checkOpen();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        CompletableFuture<?> finished;
        lock.lock();
        try {
            shutDown();
            finished = finished(pump -> true);
        } finally {
            lock.unlock();
        }
        finished.join();
    }

    private void shutDown() {
        closed = true;
        // First, since the rest may fail again for want of memory.
        hasEvent.signalAll();
        ticker.shutdown();
        pumps.forEach(Pump::close);
    }

    private void checkOpen() throws PulsarClientException {
        if (bug != null) {
            throw new PulsarClientException("The reader broke down: start another from the last checkpoint", bug);
        }
        if (closed) {
            throw new PulsarClientException.AlreadyClosedException("The reader is closed");
        }
    }

    /**
     * Runs a step under the lock, unless the reader is closed. Every change goes through here, so that nobody is left
     * waiting, and a half-made one is never built upon.
     */
    void change(Consumer<SlotMerge<ClusterTopic>> step) {
        lock.lock();
        try {
            if (!closed) {
                step.accept(merge);
                if (merge.hasEvent()) {
                    hasEvent.signalAll();
                }
                // A pump that has room counts as asked, so it must not be left asleep: its cluster would look silent.
                if (!merge.isBackedUp()) {
                    hasRoom.signalAll();
                }
            }
        } catch (RuntimeException | Error failure) {
            breakDown(failure);
        } finally {
            lock.unlock();
        }
    }

    void awaitRoom(Origin origin) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            while (!merge.hasRoom(origin)) {
                hasRoom.await();
            }
        } finally {
            lock.unlock();
        }
    }

    /** For a failure after which a cluster would look silent for ever, or the merge cannot be trusted. */
    void breakDown(Throwable failure) {
        lock.lock();
        try {
            if (!closed) {
                bug = failure;
                shutDown();
            }
        } finally {
            lock.unlock();
        }
    }

    private Connection connect(Origin origin, ClusterTopic cluster) {
        pumps.removeIf(pump -> pump.finished().isDone());
        CompletableFuture<?> predecessors = finished(pump -> pump.isLeaving(origin.name(), cluster));
        Supplier<BatchBuilder> batches = () -> new BatchBuilder(schema, limits.batchBytes());
        Pump pump = new Pump(this, origin, cluster, subscription, batches, predecessors);
        pumps.add(pump);
        pump.start();
        return pump;
    }

    /** Completes when some pumps have closed their consumers, or have had their time for it. */
    private CompletableFuture<?> finished(Predicate<Pump> which) {
        return CompletableFuture.allOf(
                        pumps.stream().filter(which).map(Pump::finished).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, CLOSE_SECONDS, TimeUnit.SECONDS);
    }
}
