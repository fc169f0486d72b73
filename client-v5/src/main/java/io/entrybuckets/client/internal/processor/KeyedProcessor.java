package io.entrybuckets.client.internal.processor;

import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.client.Processor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread takes messages from the consumer into a {@link WorkQueue}. Workers start as tasks become ready, and each
 * goes on to the next ready task, so that a quick handler costs no hand-over between threads. The queue's lock
 * owns all that changes.
 */
public final class KeyedProcessor<T> implements Processor {
    /** Handles a message. It returns null if it is done, or else what completes when it is. */
    public interface Step<T> {
        @Nullable
        CompletionStage<?> start(Message<T> message) throws Exception;
    }

    private static final Logger LOG = LoggerFactory.getLogger(KeyedProcessor.class);
    private static final int MAX_CONCURRENCY = 100_000;
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(30);

    private final Step<T> step;
    private final Backoff backoff;
    private final WorkQueue<Message<T>> queue;
    private final ExecutorService workers = workerThreads();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private final CompletableFuture<ProcessorFeed<T>> feed = new CompletableFuture<>();
    private final Thread fetcher = new Thread(this::fetch, "entry-buckets-processor");
    private final AtomicBoolean closing = new AtomicBoolean();

    public KeyedProcessor(int concurrency, Step<T> step, Backoff backoff) {
        if (concurrency < 1 || concurrency > MAX_CONCURRENCY) {
            throw new IllegalArgumentException(
                    "concurrency must be from 1 to " + MAX_CONCURRENCY + ", but is " + concurrency);
        }
        this.step = step;
        this.backoff = backoff;
        queue = new WorkQueue<>(concurrency, message -> feed.join().acknowledge(message), System::nanoTime);
    }

    public void start(ProcessorFeed<T> consumer) {
        feed.complete(consumer);
        fetcher.start();
    }

    /** Returns a listener that tells another only once no handler is at work on an earlier message. */
    public KeyedConsumer.OwnershipListener drainingBefore(KeyedConsumer.OwnershipListener listener) {
        return new KeyedConsumer.OwnershipListener() {
            @Override
            public void assigned(KeyedConsumer.Keys keys) throws Exception {
                listener.assigned(keys);
            }

            @Override
            public void revoked(KeyedConsumer.Keys keys) throws Exception {
                if (queue.awaitEmpty(DRAIN_LIMIT)) {
                    listener.revoked(keys);
                } else if (closing.get()) {
                    listener.lost(keys);
                } else {
                    throw new IllegalStateException(
                            "handlers were still at work " + DRAIN_LIMIT.toSeconds() + " s after keys were revoked");
                }
            }

            @Override
            public void lost(KeyedConsumer.Keys keys) throws Exception {
                queue.awaitEmpty(DRAIN_LIMIT);
                listener.lost(keys);
            }
        };
    }

    private void fetch() {
        ProcessorFeed<T> consumer = feed.join();
        try {
            for (int room = queue.awaitRoom(); room > 0; room = queue.awaitRoom()) {
                queue.add(consumer.receiveUpTo(room, queue.freeBytes()))
                        .forEach(task -> workers.execute(() -> work(task)));
            }
        } catch (PulsarClientException | RuntimeException | Error e) {
            fail(e);
        }
    }

    private void work(WorkQueue.@Nullable Task<Message<T>> first) {
        try {
            WorkQueue.Task<Message<T>> task = first;
            while (task != null && attempt(task)) {
                task = queue.finish(task);
            }
        } catch (PulsarClientException | RuntimeException | Error e) {
            queue.onWorkerFailed();
            fail(e);
        }
    }

    /** Returns whether the task is over. If not, the worker goes on later, on whichever thread. */
    private boolean attempt(WorkQueue.Task<Message<T>> task) throws PulsarClientException {
        if (!feed.join().isStillOurs(task.message, task.order)) {
            return true;
        }
        CompletionStage<?> running;
        try {
            running = step.start(task.message);
        } catch (Exception e) {
            return onFailure(task, e);
        }
        if (running != null) {
            running.whenCompleteAsync(
                    (result, error) -> {
                        if (error == null
                                || onFailure(task, error instanceof CompletionException ? error.getCause() : error)) {
                            work(queue.finish(task));
                        }
                    },
                    workers);
        }
        return running == null;
    }

    /** If the broker cannot make the key wait, it waits here, and holds up acknowledgements meanwhile. */
    private boolean onFailure(WorkQueue.Task<Message<T>> task, @Nullable Throwable error) {
        Duration delay = backoff.after(++task.failures);
        LOG.warn("Attempt {} at message {} has failed: {}", task.failures, task.message.id(), String.valueOf(error));
        try {
            if (feed.join().retry(task.message, task.failures, delay, error)) {
                return true;
            }
        } catch (PulsarClientException e) {
            LOG.warn("Message {} stays with this consumer: {}", task.message.id(), e.getMessage());
        }
        CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS, workers)
                .execute(() -> work(task));
        return false;
    }

    /** The keys stay ours until the other handlers have returned, or their next owner would run beside them. */
    private void fail(Throwable error) {
        if (closing.compareAndSet(false, true)) {
            queue.stop();
            try {
                queue.awaitIdle(DRAIN_LIMIT);
            } catch (InterruptedException e) {
                error.addSuppressed(e);
            }
            try {
                feed.join().close();
            } catch (PulsarClientException e) {
                error.addSuppressed(e);
            }
            workers.shutdown();
            stopped.completeExceptionally(error);
        }
    }

    @Override
    public List<KeyedConsumer.RangeStatus> status() {
        return feed.join().status();
    }

    @Override
    public CompletableFuture<Void> stopped() {
        return stopped.copy();
    }

    @Override
    public void close() throws PulsarClientException {
        if (!closing.compareAndSet(false, true)) {
            return;
        }
        ProcessorFeed<T> consumer = feed.join();
        try {
            consumer.stopReceiving();
            long startNanos = System.nanoTime();
            fetcher.join(DRAIN_LIMIT.toMillis());
            queue.awaitEmpty(DRAIN_LIMIT.minusNanos(System.nanoTime() - startNanos));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            queue.stop();
            workers.shutdown();
            try {
                consumer.close();
            } finally {
                stopped.complete(null);
            }
        }
    }

    /** The client is Java 17 bytecode, so it cannot name virtual threads. */
    private static ExecutorService workerThreads() {
        try {
            return (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException beforeJava21) {
            return Executors.newCachedThreadPool();
        }
    }
}
