package io.entrybuckets.client.internal.pulsar.consumer;

import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.client.internal.member.Handed;
import io.entrybuckets.client.internal.member.Inbox;
import io.entrybuckets.client.internal.member.Membership;
import io.entrybuckets.client.internal.member.RangeState;
import io.entrybuckets.client.internal.member.Standing;
import io.entrybuckets.client.internal.member.Transaction;
import io.entrybuckets.client.internal.member.behind.Failure;
import io.entrybuckets.client.internal.pulsar.link.Errors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
 * Holds the one lock that owns a consumer's {@link Inbox} and memberships, and the application's waits for messages.
 *
 * <p>A wait takes nothing until it can return. So one that is interrupted or cancelled has no messages to lose, and
 * one that goes on for long holds up no handover.
 */
final class Receiver<T> {
    static final long FOREVER = Long.MAX_VALUE;

    private static final int MAX_PENDING_RECEIVES = 100_000;

    final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Condition leased = lock.newCondition();
    private final Set<Pending<?>> pending = new LinkedHashSet<>();
    private final ScheduledExecutorService timers;
    private final Executor callbacks;

    final Inbox<Message<T>> inbox = new Inbox<>();
    final Map<Membership<Message<T>>, MembershipHost<?>> memberships = new LinkedHashMap<>();
    final @Nullable Announcer announcer;

    /** Lets a processor look at what an event has changed. */
    Runnable afterEvent = () -> {};

    /** Why no more messages are handed over. Until the consumer has ended, acknowledgements still count. */
    private @Nullable PulsarClientException failure;

    /** Whether that reason is an error, not the application's wish. Volatile for {@link #hasFailed}. */
    private volatile boolean failed;

    private final Consumer<PulsarClientException> onFault;
    private final CompletableFuture<Void> idle = new CompletableFuture<>();

    /** The thread that got messages last. */
    private @Nullable Thread taker;

    /** Whether another thread still held messages when that one first got some. */
    private boolean severalTakers;

    /** Whether no handler can be running on the messages that are unacknowledged. */
    private boolean abandoned;

    private boolean ended;
    private boolean serving;

    /** Whether the topic has yet to reach the consumer's token. */
    private boolean held;

    /** Asynchronous receives complete on {@code callbacks}, which must be a single thread, to keep their order. */
    Receiver(
            ScheduledExecutorService timers,
            Executor callbacks,
            KeyedConsumer.@Nullable OwnershipListener listener,
            Consumer<PulsarClientException> onFault) {
        this.onFault = onFault;
        this.timers = timers;
        this.callbacks = callbacks;
        announcer = listener == null ? null : new Announcer(listener, lock, memberships, onFault);
    }

    static long nowMillis() {
        return System.nanoTime() / 1_000_000;
    }

    // ---- Events

    /** Runs an event under the lock, and wakes whoever can go on now. */
    void run(Runnable event) {
        lock.lock();
        try {
            if (lock.hasWaiters(changed) || !pending.isEmpty()) {
                inbox.onWaiting(nowMillis());
            }
            event.run();
            checkIdle();
            leased.signalAll();
            afterEvent.run();
            if (inbox.hasReady(1) || (announcer != null && announcer.hasNews())) {
                wake();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Makes a topic's membership. Only within an event. */
    Membership<Message<T>> add(MembershipHost<T> member, Function<Inbox<Message<T>>, Membership<Message<T>>> factory) {
        memberships.keySet().removeIf(Membership::isOver);
        Membership<Message<T>> membership = factory.apply(inbox);
        memberships.put(membership, member);
        return membership;
    }

    /** While it is held, no message is handed over. */
    void setHeld(boolean value) {
        run(() -> {
            held = value;
            wake();
        });
    }

    /** Ends all waits for messages, present and future. */
    void stopReceiving() {
        run(() -> {
            failure = Objects.requireNonNullElseGet(failure, Errors::closed);
            wake();
        });
    }

    /** As {@link #stopReceiving}, with an error. Returns false if it has failed or ended before. */
    boolean fail(PulsarClientException error) {
        return locked(() -> {
            if (failed || ended) {
                return false;
            }
            failure = error;
            failed = true;
            stopReceiving();
            return true;
        });
    }

    boolean hasFailed() {
        return failed;
    }

    /** As {@link #stopReceiving}, for a client that this thread is closing. */
    void stopWithClient() {
        run(() -> {
            abandoned |= !severalTakers && (taker == null || taker.equals(Thread.currentThread()) || !taker.isAlive());
            stopReceiving();
        });
    }

    /** Completes, under the lock, once receiving has stopped and the application is at work on no message. */
    CompletableFuture<Void> idle() {
        return idle.copy();
    }

    /** As {@link #stopReceiving}, and for acknowledgements too. Returns why, or null if it has ended before. */
    @Nullable
    PulsarClientException end() {
        return locked(() -> {
            if (ended) {
                return null;
            }
            ended = true;
            stopReceiving();
            return failure;
        });
    }

    boolean isInListener() {
        return locked(() -> announcer != null && announcer.isCallingOnThisThread());
    }

    private <R extends @Nullable Object> R locked(Supplier<R> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    /** Tells the listener that all its keys are revoked or, if the consumer has failed, lost. */
    void tellLastChanges() {
        if (announcer == null) {
            return;
        }
        lock.lock();
        try {
            if (announcer.isCallingOnThisThread()) {
                return;
            }
            do {
                while (announcer.isCalling()) {
                    changed.awaitUninterruptibly();
                }
            } while (announcer.tellOne(membership -> membership.lastChange(!failed && !ended)));
            wake();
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
            while ((message = mayHandOver() ? poll(nowMillis()) : null) == null && remainingNanos > 0) {
                remainingNanos = changed.awaitNanos(remainingNanos);
            }
            return message;
        } catch (InterruptedException e) {
            throw Errors.interrupted(e);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Waits until {@code wanted} messages are ready or the time is up, and takes at most that many. */
    List<Message<T>> receiveMany(int wanted, long timeoutNanos) throws PulsarClientException {
        lock.lock();
        try {
            long remainingNanos = timeoutNanos;
            List<Message<T>> messages;
            while ((messages = take(mayHandOver(), wanted, remainingNanos <= 0)) == null) {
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

    void acknowledge(long ticket, int index, @Nullable Transaction transaction) {
        lock.lock();
        try {
            if (!ended) {
                inbox.acknowledge(ticket, index, transaction, nowMillis());
                checkIdle();
            } else if (transaction != null) {
                transaction.fail("the consumer was closed");
            }
        } finally {
            lock.unlock();
        }
    }

    void retry(Handed<Message<T>> message, Failure failure) {
        lock.lock();
        try {
            if (!ended) {
                inbox.retry(message, failure, nowMillis());
            }
        } finally {
            lock.unlock();
        }
    }

    /** Returns whether a message is still this consumer's to handle, and waits while there is no lease to say so. Throws once the consumer has failed. */
    boolean isStillOurs(Handed<Message<T>> message) throws PulsarClientException {
        lock.lock();
        try {
            Standing standing = Standing.VOID;
            while (!ended && !failed && (standing = message.standing(nowMillis())) == Standing.UNKNOWN) {
                leased.await();
            }
            if (failed) {
                throw Objects.requireNonNull(failure);
            }
            return standing == Standing.GOOD;
        } catch (InterruptedException e) {
            throw Errors.interrupted(e);
        } finally {
            lock.unlock();
        }
    }

    List<KeyedConsumer.RangeStatus> status() {
        List<KeyedConsumer.RangeStatus> status = new ArrayList<>();
        run(() -> memberships.forEach((membership, member) -> {
            for (RangeState state : membership.describe(nowMillis())) {
                KeyedConsumer.State reason =
                        KeyedConsumer.State.valueOf(state.reason().name());
                status.add(new KeyedConsumer.RangeStatus(
                        member.topic.toString(),
                        state.segmentId(),
                        state.ranges().list(),
                        reason,
                        state.backlogEntries()));
            }
        }));
        return status;
    }

    Inbox.Figures figures() {
        return locked(() -> inbox.figures(nowMillis()));
    }

    // ---- Under the lock

    @Nullable
    PulsarClientException failure() {
        return failure;
    }

    boolean isHeld() {
        return held;
    }

    void checkIdle() {
        if (failure != null && !idle.isDone() && (ended || abandoned || !inbox.holdsMessages())) {
            idle.complete(null);
        }
    }

    /** A fault here ends the consumer. If it went on, its next acknowledgement would cover what was taken in vain. */
    private @Nullable Message<T> poll(long nowMillis) throws PulsarClientException {
        try {
            boolean newTaker = !Thread.currentThread().equals(taker);
            boolean othersHold = newTaker && inbox.holdsMessages();
            Message<T> message = inbox.poll(nowMillis);
            if (message != null && newTaker) {
                taker = Thread.currentThread();
                severalTakers = othersHold;
            }
            return message;
        } catch (RuntimeException | Error e) {
            throw fault(e);
        }
    }

    private PulsarClientException fault(Throwable cause) {
        PulsarClientException error =
                new PulsarClientException("Cannot hand over a message: " + cause + ". It stays unacknowledged", cause);
        onFault.accept(error);
        return error;
    }

    /** Brings the listener up to date, which lets go of the lock. Returns false while another thread is at that. */
    private boolean mayHandOver() throws PulsarClientException {
        if (announcer != null) {
            if (announcer.isCallingOnThisThread()) {
                throw new IllegalStateException("An ownership listener must not receive");
            }
            while (failure == null && !announcer.isCalling() && announcer.tellOne(Membership::nextChange)) {
                wake();
            }
        }
        if (failure != null) {
            throw failure;
        }
        String overfull = inbox.whyOverfull();
        if (overfull != null) {
            throw new PulsarClientException.MemoryBufferIsFullException(overfull + ". Call acknowledgeCumulative");
        }
        return !held && (announcer == null || !announcer.isCalling());
    }

    /** Returns null if the caller should wait on. */
    private @Nullable List<Message<T>> take(boolean allowed, int wanted, boolean timedOut)
            throws PulsarClientException {
        long now = nowMillis();
        if (!allowed || !(timedOut || inbox.hasReady(wanted))) {
            inbox.onWaiting(now);
            return timedOut ? List.of() : null;
        }
        try {
            List<Message<T>> messages = new ArrayList<>(Math.min(wanted, 1024));
            Message<T> message;
            while (messages.size() < wanted && (message = poll(now)) != null) {
                messages.add(message);
            }
            return messages.isEmpty() && !timedOut ? null : Collections.unmodifiableList(messages);
        } catch (OutOfMemoryError e) {
            throw fault(e);
        }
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
                boolean allowed = mayHandOver();
                if (!pending.contains(this)) {
                    // It was cancelled while the listener ran.
                    return () -> {};
                }
                List<Message<T>> messages = take(allowed, count, timedOut);
                return messages != null && withdraw() ? () -> super.complete(shape.apply(messages)) : null;
            } catch (PulsarClientException e) {
                return refuse(e);
            } catch (RuntimeException | Error e) {
                // The executor would swallow it, and no receive would be answered again.
                return refuse(fault(e));
            }
        }

        private @Nullable Runnable refuse(PulsarClientException error) {
            return withdraw() ? () -> super.completeExceptionally(error) : null;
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
