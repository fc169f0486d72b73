package io.entrybuckets.testkit;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An application on a thread of its own: receive, handle, acknowledge. It runs any v5 stream consumer, stock or ours.
 *
 * <p>Whoever holds {@code turn} uses the consumer. The thread takes it for one message at a time.
 */
public final class Worker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final Duration RECEIVE_LIMIT = Duration.ofMillis(20);
    private static final int TURN_LIMIT_SECONDS = 60;

    private enum State {
        PAUSED,
        RUNNING,
        CLOSED
    }

    private final StreamConsumer<byte[]> consumer;
    private final Handler handler;
    private final Thread thread;
    private final ReentrantLock turn = new ReentrantLock(true);

    private volatile State state = State.PAUSED;
    private volatile AckPolicy ackPolicy = AckPolicy.EACH;
    private volatile long handlerDelayNanos;
    private volatile @Nullable Throwable failure;
    private volatile boolean failureSeen;

    private @Nullable MessageId lastHandled;
    private long unacknowledged;
    private long lastAckNanos = System.nanoTime();

    private Worker(StreamConsumer<byte[]> consumer, Handler handler) {
        this.consumer = consumer;
        this.handler = handler;
        thread = new Thread(this::run, "worker-" + consumer.consumerName());
        thread.setDaemon(true);
    }

    /** Takes over a consumer, and receives nothing until {@link #resume}. The handler is often a checker's tally. */
    public static Worker paused(StreamConsumer<byte[]> consumer, Handler handler) {
        Worker worker = new Worker(consumer, handler);
        worker.thread.start();
        return worker;
    }

    /** Takes over a consumer and runs it, acknowledging each message. */
    public static Worker start(StreamConsumer<byte[]> consumer, Handler handler) {
        return paused(consumer, handler).resume();
    }

    /** A consumer of the kind that workers run: of bytes, and from the earliest message. */
    public static StreamConsumerBuilder<byte[]> consumer(PulsarClient client, String topic, String subscription) {
        return client.newStreamConsumer(Schema.bytes())
                .topic(topic)
                .subscriptionName(subscription)
                .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST);
    }

    public Worker ackPolicy(AckPolicy policy) {
        ackPolicy = policy;
        return this;
    }

    /** Sleeps this long after each message, before it can be acknowledged. */
    public Worker handlerDelay(Duration delay) {
        handlerDelayNanos = delay.toNanos();
        return this;
    }

    public Worker resume() {
        enter(State.RUNNING);
        return this;
    }

    /** Returns when the message in hand is done. From then on the worker neither receives nor acknowledges. */
    public void pause() throws Exception {
        enter(State.PAUSED);
        takeTurn();
        turn.unlock();
    }

    /** Acknowledges everything handled so far, whatever the policy, and also while paused. */
    public void acknowledge() throws Exception {
        takeTurn();
        try {
            acknowledgeHandled();
        } finally {
            turn.unlock();
        }
    }

    /** What ended the thread. Once a caller has been given it, {@link #close} no longer throws it. */
    public Optional<Throwable> failure() {
        Throwable cause = failure;
        if (cause != null) {
            failureSeen = true;
        }
        return Optional.ofNullable(cause);
    }

    /** Leaves gracefully: finishes the message in hand, acknowledges what was handled, and closes the consumer. */
    @Override
    public void close() throws Exception {
        leave(true);
    }

    /** Closes the consumer without a last acknowledgement. */
    public void abandon() throws Exception {
        leave(false);
    }

    void awaitEnd() throws InterruptedException {
        thread.join();
    }

    private void leave(boolean acknowledge) throws Exception {
        if (enter(State.CLOSED) == State.CLOSED) {
            return;
        }
        try (consumer) {
            takeTurn();
            try {
                if (acknowledge && failure == null) {
                    acknowledgeHandled();
                }
            } finally {
                turn.unlock();
            }
        }
        if (failure != null && !failureSeen) {
            throw new AssertionError(thread.getName() + " failed", failure);
        }
    }

    /** Returns the state before. Closed is final. */
    private synchronized State enter(State next) {
        State before = state;
        if (before != State.CLOSED) {
            state = next;
            LockSupport.unpark(thread);
        }
        return before;
    }

    private void takeTurn() throws InterruptedException, TimeoutException {
        if (!turn.tryLock(TURN_LIMIT_SECONDS, SECONDS)) {
            throw new TimeoutException(thread.getName() + " is stuck in its handler or its consumer");
        }
    }

    private void run() {
        while (state != State.CLOSED && failure == null) {
            turn.lock();
            try {
                if (state == State.RUNNING) {
                    step();
                }
            } catch (Exception | AssertionError cause) {
                LOG.error("{} failed", thread.getName(), cause);
                failure = cause;
            } finally {
                turn.unlock();
            }
            while (state == State.PAUSED) {
                LockSupport.park(this);
            }
        }
    }

    private void step() throws Exception {
        Message<byte[]> message = consumer.receive(RECEIVE_LIMIT);
        if (message != null) {
            handler.handle(Payload.decode(message.value()));
            sleep(handlerDelayNanos);
            lastHandled = message.id();
            unacknowledged++;
        }
        if (ackPolicy.isDue(unacknowledged, lastAckNanos, message == null)) {
            acknowledgeHandled();
        }
    }

    private void acknowledgeHandled() {
        if (lastHandled != null) {
            consumer.acknowledgeCumulative(lastHandled);
            lastHandled = null;
            unacknowledged = 0;
            lastAckNanos = System.nanoTime();
        }
    }

    private static void sleep(long nanos) {
        if (nanos > 0) {
            long endNanos = System.nanoTime() + nanos;
            for (long left = nanos; left > 0; left = endNanos - System.nanoTime()) {
                LockSupport.parkNanos(left);
            }
        }
    }
}
