package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.internal.member.Membership;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;

/**
 * Holds the one lock that owns a {@link Membership}, and the application's waits for messages.
 *
 * <p>A wait takes nothing until it can return. So one that is interrupted or cancelled has no messages to lose, and
 * one that goes on for long holds up no handover.
 */
final class Receiver<T> {
    static final long FOREVER = Long.MAX_VALUE;

    private static final int MAX_PENDING_RECEIVES = 100_000;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Set<Pending<?>> pending = new LinkedHashSet<>();
    private final ScheduledExecutorService timers;
    private final Executor callbacks;

    private @Nullable Membership<Message<T>> membership;
    private @Nullable PulsarClientException failure;
    private boolean serving;

    /** Asynchronous receives complete on {@code callbacks}, which must be a single thread, to keep their order. */
    Receiver(ScheduledExecutorService timers, Executor callbacks) {
        this.timers = timers;
        this.callbacks = callbacks;
    }

    static long nowMillis() {
        return System.nanoTime() / 1_000_000;
    }

    // ---- Events

    /** Makes the membership, unless there is one or the consumer has ended. */
    void start(Supplier<Membership<Message<T>>> factory) {
        lock.lock();
        try {
            if (membership == null && failure == null) {
                membership = factory.get();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Gives the membership an event, and wakes whoever can go on now. */
    void tell(Consumer<Membership<Message<T>>> event) {
        lock.lock();
        try {
            if (membership != null) {
                if (lock.hasWaiters(changed) || !pending.isEmpty()) {
                    membership.onWaiting(nowMillis());
                }
                event.accept(membership);
                if (membership.hasReady(1)) {
                    wake();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** Ends all waits, present and future, with an error. Returns false if they have been ended before. */
    boolean end(PulsarClientException error) {
        lock.lock();
        try {
            if (failure != null) {
                return false;
            }
            failure = error;
            wake();
            return true;
        } finally {
            lock.unlock();
        }
    }

    // ---- The application

    @Nullable
    Message<T> receive(long timeoutNanos) throws PulsarClientException {
        lock.lock();
        try {
            long remainingNanos = timeoutNanos;
            Message<T> message;
            while ((message = usable().poll(nowMillis())) == null && remainingNanos > 0) {
                remainingNanos = changed.awaitNanos(remainingNanos);
            }
            return message;
        } catch (InterruptedException e) {
            throw Errors.interrupted(e);
        } finally {
            lock.unlock();
        }
    }

    List<Message<T>> receiveMany(int count, long timeoutNanos) throws PulsarClientException {
        lock.lock();
        try {
            long remainingNanos = timeoutNanos;
            List<Message<T>> messages;
            while ((messages = take(count, remainingNanos <= 0)) == null) {
                remainingNanos = changed.awaitNanos(remainingNanos);
            }
            return messages;
        } catch (InterruptedException e) {
            throw Errors.interrupted(e);
        } finally {
            lock.unlock();
        }
    }

    <R> CompletableFuture<R> receiveLater(int count, long timeoutNanos, Function<List<Message<T>>, R> shape) {
        Pending<R> request = new Pending<>(count, shape);
        lock.lock();
        try {
            if (failure != null) {
                return CompletableFuture.failedFuture(failure);
            } else if (pending.size() >= MAX_PENDING_RECEIVES) {
                return CompletableFuture.failedFuture(new PulsarClientException(
                        MAX_PENDING_RECEIVES + " receives are pending. Wait for some before you start more"));
            }
            pending.add(request);
            if (timeoutNanos != FOREVER) {
                request.timer = timers.schedule(
                        () -> callbacks.execute(() -> serve(request)), timeoutNanos, TimeUnit.NANOSECONDS);
            }
            wake();
            return request;
        } finally {
            lock.unlock();
        }
    }

    void acknowledge(Receipt receipt) {
        lock.lock();
        try {
            requireNonNull(membership).acknowledge(receipt.ticket(), receipt.index(), nowMillis());
        } finally {
            lock.unlock();
        }
    }

    // ---- Under the lock

    private Membership<Message<T>> usable() throws PulsarClientException {
        if (failure != null) {
            throw failure;
        }
        String overfull = requireNonNull(membership).whyOverfull();
        if (overfull != null) {
            throw new PulsarClientException.MemoryBufferIsFullException(overfull + ". Call acknowledgeCumulative");
        }
        return membership;
    }

    /** Returns null if the caller should wait on. */
    private @Nullable List<Message<T>> take(int count, boolean timedOut) throws PulsarClientException {
        Membership<Message<T>> source = usable();
        if (!timedOut && !source.hasReady(count)) {
            source.onWaiting(nowMillis());
            return null;
        }
        List<Message<T>> messages = new ArrayList<>(Math.min(count, 1024));
        long now = nowMillis();
        Message<T> message;
        while (messages.size() < count && (message = source.poll(now)) != null) {
            messages.add(message);
        }
        return messages.isEmpty() && !timedOut ? null : Collections.unmodifiableList(messages);
    }

    private void wake() {
        changed.signalAll();
        if (!pending.isEmpty() && !serving) {
            serving = true;
            callbacks.execute(this::serveInOrder);
        }
    }

    // ---- On the callback thread

    /** One request per task, since other consumers share the thread. */
    private void serveInOrder() {
        if (serve(null)) {
            callbacks.execute(this::serveInOrder);
        }
    }

    /** Answers a request that has timed out or, given null, the oldest one if it can. Returns whether it did. */
    private boolean serve(@Nullable Pending<?> timedOut) {
        Runnable completion = null;
        lock.lock();
        try {
            Pending<?> request = timedOut != null || pending.isEmpty()
                    ? timedOut
                    : pending.iterator().next();
            if (request != null && pending.contains(request)) {
                completion = request.tryToAnswer(timedOut != null);
            }
            if (completion == null && timedOut == null) {
                serving = false;
            }
        } finally {
            lock.unlock();
        }
        if (completion != null) {
            completion.run();
        }
        return completion != null;
    }

    /** An asynchronous receive. Once it has messages it can no longer be cancelled, or they would be lost. */
    private final class Pending<R> extends CompletableFuture<R> {
        private final int count;
        private final Function<List<Message<T>>, R> shape;
        private @Nullable ScheduledFuture<?> timer;

        Pending(int count, Function<List<Message<T>>, R> shape) {
            this.count = count;
            this.shape = shape;
        }

        @Nullable
        Runnable tryToAnswer(boolean timedOut) {
            try {
                List<Message<T>> messages = take(count, timedOut);
                return messages != null && withdraw() ? () -> super.complete(shape.apply(messages)) : null;
            } catch (PulsarClientException e) {
                return withdraw() ? () -> super.completeExceptionally(e) : null;
            }
        }

        private boolean withdraw() {
            lock.lock();
            try {
                if (timer != null) {
                    timer.cancel(false);
                }
                boolean removed = pending.remove(this);
                wake();
                return removed;
            } finally {
                lock.unlock();
            }
        }

        @Override
        public boolean cancel(boolean interrupt) {
            return withdraw() ? super.cancel(interrupt) : isCancelled();
        }

        @Override
        public boolean complete(R value) {
            return withdraw() && super.complete(value);
        }

        @Override
        public boolean completeExceptionally(Throwable error) {
            return withdraw() && super.completeExceptionally(error);
        }
    }
}
