package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.ClusterTopic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cluster's buffer, and a thread that makes every call to its client, so that the cluster can hold up only itself.
 * The writer's lock guards all state, and is held by whoever calls a method that is not private.
 *
 * <p>A message that fails is not sent again: it would land behind its successors, and readers rely on a slot's order.
 */
final class ClusterWriter {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterWriter.class);
    private static final long RECONNECT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long RETIRE_SILENCE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int SENDS_PER_TURN = 256;

    private final String name;
    private final ClusterTopic cluster;
    private final SendLimits limits;
    private final ReentrantLock lock;
    private final Condition changed;
    private final PulsarWriter<?> owner;
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private final Deque<Outgoing> queued = new ArrayDeque<>();
    private final Set<Outgoing> sent = new LinkedHashSet<>();
    private long bufferedBytes;
    private long missed;
    private boolean missing;

    /** Since when it has had messages and confirmed none. */
    private long silentSinceNanos = System.nanoTime();

    /** Null when there is none, and none is being made. */
    private @Nullable CompletableFuture<Producer<byte[]>> producer;

    /** Whether the producer failed a send. One that once failed to reach a segment fails for ever, so it is replaced. */
    private boolean spoilt;

    /** Why the last attempt to make a producer failed, which says more than the timeouts that follow from it. */
    private @Nullable Throwable connectFailure;

    private long connectAtNanos = System.nanoTime();
    private boolean retiring;

    private ClusterWriter(
            String name, ClusterTopic cluster, SendLimits limits, ReentrantLock lock, PulsarWriter<?> owner) {
        this.name = name;
        this.cluster = cluster;
        this.limits = limits;
        this.lock = lock;
        this.changed = lock.newCondition();
        this.owner = owner;
    }

    static ClusterWriter start(
            String name, ClusterTopic cluster, SendLimits limits, ReentrantLock lock, PulsarWriter<?> owner) {
        ClusterWriter writer = new ClusterWriter(name, cluster, limits, lock, owner);
        Threads.daemon("quorum-producer-" + name, writer::run).start();
        return writer;
    }

    ClusterTopic cluster() {
        return cluster;
    }

    long missed() {
        return missed;
    }

    /** An empty buffer takes a message of any size. */
    boolean hasRoom(long bytes) {
        return bufferedBytes == 0 || bufferedBytes + bytes <= limits.bufferBytes();
    }

    void offer(Outgoing message) {
        long bytes = Outgoing.bytesOf(message.content);
        if (!hasRoom(bytes)) {
            miss("its buffer is full");
            return;
        }
        if (bufferedBytes == 0 && !missing) {
            silentSinceNanos = message.queuedAtNanos;
        }
        bufferedBytes += bytes;
        queued.add(message);
        changed.signal();
    }

    /** Has it finish what it was given, and then close. */
    CompletableFuture<Void> retire() {
        retiring = true;
        changed.signal();
        return finished;
    }

    private void run() {
        try {
            serve();
        } catch (RuntimeException | Error failure) {
            owner.breakDown(failure);
            change(calls -> dropProducer(System.nanoTime(), calls));
        } finally {
            finished.complete(null);
        }
    }

    /** Runs a step under the lock, and then the calls that it has listed without the lock. */
    private void change(Consumer<List<Runnable>> step) {
        List<Runnable> calls = new ArrayList<>();
        lock.lock();
        try {
            step.accept(calls);
        } finally {
            lock.unlock();
        }
        calls.forEach(Runnable::run);
    }

    private void serve() {
        List<Runnable> calls = new ArrayList<>();
        for (boolean more = true; more; calls.clear()) {
            lock.lock();
            try {
                more = awaitCalls(calls);
            } catch (InterruptedException nobodyElseHasThisThread) {
                retiring = true;
            } finally {
                lock.unlock();
            }
            calls.forEach(Runnable::run);
        }
    }

    /** Waits until there is something to do without the lock. False if that is the last. */
    private boolean awaitCalls(List<Runnable> calls) throws InterruptedException {
        while (true) {
            long now = System.nanoTime();
            if (retiring && (bufferedBytes == 0 || now - silentSinceNanos >= RETIRE_SILENCE_NANOS)) {
                expire(message -> true, message -> true, "The producer was closed first", calls);
                dropProducer(now, calls);
                return false;
            }
            long timeout = limits.timeout().toNanos();
            // Pulsar times out what was sent, but not while it waits for a segment's producer.
            expire(
                    message -> now - message.queuedAtNanos >= timeout,
                    message -> now - message.queuedAtNanos >= 2 * timeout,
                    "No answer within the send timeout",
                    calls);
            useProducer(now, calls);
            if (!calls.isEmpty()) {
                return true;
            }
            changed.awaitNanos(nanosToNextDeadline(now));
        }
    }

    private void useProducer(long now, List<Runnable> calls) {
        if (producer == null) {
            if (now - connectAtNanos >= 0) {
                CompletableFuture<Producer<byte[]>> next = new CompletableFuture<>();
                producer = next;
                calls.add(() -> connect(next));
            }
        } else if (producer.isCompletedExceptionally() || (spoilt && sent.isEmpty())) {
            if (connectFailure instanceof PulsarClientException.NotFoundException) {
                // Waiting for the send timeout would only put off the same answer.
                expire(message -> true, message -> false, "The topic does not exist", calls);
            }
            dropProducer(now, calls);
        } else if (producer.isDone() && !spoilt) {
            Producer<byte[]> open = producer.join();
            for (int i = 0; i < SENDS_PER_TURN && !queued.isEmpty(); i++) {
                Outgoing message = queued.remove();
                sent.add(message);
                calls.add(() -> FutureUtil.supplySafely(() -> message.sendTo(open))
                        .whenComplete((id, failure) -> onAnswer(message, failure)));
            }
        }
    }

    private long nanosToNextDeadline(long now) {
        long timeout = limits.timeout().toNanos();
        long wait = producer == null ? connectAtNanos - now : Long.MAX_VALUE;
        if (!queued.isEmpty()) {
            wait = Math.min(wait, queued.getFirst().queuedAtNanos + timeout - now);
        }
        if (!sent.isEmpty()) {
            wait = Math.min(wait, sent.iterator().next().queuedAtNanos + 2 * timeout - now);
        }
        return retiring ? Math.min(wait, silentSinceNanos + RETIRE_SILENCE_NANOS - now) : wait;
    }

    private void connect(CompletableFuture<Producer<byte[]>> result) {
        FutureUtil.completeAfter(
                result,
                TopicLookup.requireExisting(cluster)
                        .thenCompose(exists -> cluster.client()
                                .newProducer(Schema.bytes())
                                .topic(cluster.topic())
                                .sendTimeout(limits.timeout())
                                .createAsync()));
        result.whenComplete((open, failure) -> change(calls -> {
            connectFailure = failure == null ? null : FutureUtil.unwrapCompletionException(failure);
            changed.signal();
        }));
    }

    private void dropProducer(long now, List<Runnable> calls) {
        CompletableFuture<Producer<byte[]>> old = producer;
        if (old != null) {
            calls.add(() -> old.thenCompose(open -> open.async().close()));
        }
        producer = null;
        spoilt = false;
        connectAtNanos = now + RECONNECT_NANOS;
    }

    private void expire(Predicate<Outgoing> ifQueued, Predicate<Outgoing> ifSent, String why, List<Runnable> calls) {
        while (!sent.isEmpty() && ifSent.test(sent.iterator().next())) {
            Outgoing oldest = sent.iterator().next();
            sent.remove(oldest);
            spoilt = true;
            settle(oldest, timeout(why), calls);
        }
        while (!queued.isEmpty() && ifQueued.test(queued.getFirst())) {
            settle(queued.remove(), timeout(why), calls);
        }
    }

    private Throwable timeout(String why) {
        return connectFailure != null ? connectFailure : new PulsarClientException.TimeoutException(why);
    }

    private void onAnswer(Outgoing message, @Nullable Throwable failure) {
        try {
            change(calls -> {
                if (sent.remove(message)) {
                    spoilt |= failure != null;
                    settle(message, failure == null ? null : FutureUtil.unwrapCompletionException(failure), calls);
                    if (spoilt || retiring) {
                        changed.signal();
                    }
                }
            });
        } catch (RuntimeException | Error swallowedByTheFuture) {
            owner.breakDown(swallowedByTheFuture);
        }
    }

    private void settle(Outgoing message, @Nullable Throwable failure, List<Runnable> calls) {
        bufferedBytes -= Outgoing.bytesOf(message.content);
        if (failure != null) {
            miss(String.valueOf(failure.getMessage()));
        } else {
            silentSinceNanos = System.nanoTime();
            missing &= bufferedBytes > 0;
        }
        owner.count(message, name, failure).ifPresent(calls::add);
    }

    /** Logs once, until the cluster has caught up. */
    private void miss(String why) {
        missed++;
        if (!missing) {
            missing = true;
            LOG.warn("Cluster {} is missing messages of {}: {}", name, cluster.topic(), why);
        }
    }
}
