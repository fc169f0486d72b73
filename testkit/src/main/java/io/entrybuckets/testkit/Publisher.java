package io.entrybuckets.testkit;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.IntSupplier;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.ProducerBuilder;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Sends keyed {@link Payload}s through a stock producer, and has a checker expect them. By default they are 100
 * bytes long and the keys take turns. One thread at a time drives it.
 */
public final class Publisher implements AutoCloseable {
    private static final int MAX_IN_FLIGHT = 50_000;
    private static final int STORE_LIMIT_SECONDS = 120;

    /** A producer of either API. */
    private record Outlet(String topic, BiFunction<String, byte[], CompletableFuture<?>> send, AutoCloseable closer) {}

    private final Outlet producer;
    private final Checker checker;
    private final Semaphore inFlight = new Semaphore(MAX_IN_FLIGHT);
    private IntSupplier keys;
    private IntSupplier payloadBytes = () -> 100;
    private long sent;
    private @Nullable FutureTask<?> steady;
    private volatile boolean stopping;
    private volatile @Nullable Throwable failure;

    /** Takes over a producer. Use this with {@link #producer} to change batching or compression. */
    public Publisher(Producer<byte[]> producer, Checker checker) {
        this(new Outlet(producer.topic(), (key, value) -> sendThrough(producer, key, value), producer), checker);
    }

    /** Takes over a classic producer. See {@link #classicProducer}. */
    public Publisher(org.apache.pulsar.client.api.Producer<byte[]> producer, Checker checker) {
        this(
                new Outlet(
                        producer.getTopic(),
                        (key, value) ->
                                producer.newMessage().key(key).value(value).sendAsync(),
                        producer),
                checker);
    }

    private Publisher(Outlet producer, Checker checker) {
        this.producer = producer;
        this.checker = checker;
        this.keys = () -> (int) (sent % checker.keys());
    }

    /** A publisher with Pulsar's default batching. */
    public static Publisher to(PulsarClient client, String topic, Checker checker) throws PulsarClientException {
        return new Publisher(producer(client, topic).create(), checker);
    }

    /** A publisher that takes a new producer whenever the last has lost track of the layout, and sends again. */
    public static Publisher replacing(Callable<Producer<byte[]>> producers, Checker checker) throws Exception {
        ReplacedProducer producer = new ReplacedProducer(producers);
        return new Publisher(new Outlet(producer.topic(), producer::send, producer), checker);
    }

    /** A producer that waits out a fault. One that gave up on a message would make it look lost. */
    public static ProducerBuilder<byte[]> producer(PulsarClient client, String topic) {
        return client.newProducer(Schema.bytes())
                .topic(topic)
                .blockIfQueueFull(true)
                .sendTimeout(Duration.ZERO);
    }

    /** As {@link #producer}, in the classic API. */
    public static org.apache.pulsar.client.api.ProducerBuilder<byte[]> classicProducer(
            org.apache.pulsar.client.api.PulsarClient client, String topic) {
        return client.newProducer().topic(topic).blockIfQueueFull(true).sendTimeout(0, SECONDS);
    }

    /** Chooses the key of each message, from 0 to below the checker's count. */
    public Publisher keys(IntSupplier choice) {
        keys = choice;
        return this;
    }

    public Publisher payloadBytes(int size) {
        if (size < Payload.MIN_BYTES) {
            throw new IllegalArgumentException("A payload needs " + Payload.MIN_BYTES + " bytes, not " + size);
        }
        return payloadBytes(() -> size);
    }

    /** Chooses the size of each message. */
    public Publisher payloadBytes(IntSupplier choice) {
        payloadBytes = choice;
        return this;
    }

    /** Sends as fast as it can, and returns when all are stored. */
    public void publish(int messages) throws Exception {
        requireIdle();
        for (int i = 0; i < messages; i++) {
            send();
        }
        awaitStored();
    }

    /** Sends at a steady rate from another thread, until {@link #stop}. After a hold-up it makes up the count. */
    public Publisher start(int messagesPerSecond) {
        requireIdle();
        if (messagesPerSecond <= 0) {
            throw new IllegalArgumentException("The rate must be positive, not " + messagesPerSecond);
        }
        stopping = false;
        steady = new FutureTask<>(() -> sendSteadily(messagesPerSecond));
        Thread thread = new Thread(steady, "publisher");
        thread.setDaemon(true);
        thread.start();
        return this;
    }

    /** Ends a steady rate, and returns when all that was sent is stored. */
    public void stop() throws Exception {
        FutureTask<?> running = steady;
        if (running != null) {
            stopping = true;
            steady = null;
            running.get(STORE_LIMIT_SECONDS, SECONDS);
            awaitStored();
        }
    }

    @Override
    public void close() throws Exception {
        try {
            stop();
        } finally {
            producer.closer().close();
        }
    }

    static CompletableFuture<?> sendThrough(Producer<byte[]> producer, String key, byte[] value) {
        return producer.async().newMessage().key(key).value(value).send();
    }

    private long sendSteadily(int messagesPerSecond) throws Exception {
        long startNanos = System.nanoTime();
        long count = 0;
        while (!stopping) {
            long earlyNanos = startNanos + (long) (count * 1e9 / messagesPerSecond) - System.nanoTime();
            if (earlyNanos > 0) {
                LockSupport.parkNanos(earlyNanos);
            } else {
                send();
                count++;
            }
        }
        return count;
    }

    private void send() throws Exception {
        reserve(1);
        int key = keys.getAsInt();
        sent++;
        producer.send()
                .apply(
                        Payload.keyName(key),
                        new Payload(key, checker.publish(key), Payload.nowMicros()).encode(payloadBytes.getAsInt()))
                .whenComplete((id, cause) -> {
                    if (cause != null) {
                        failure = cause;
                    }
                    inFlight.release();
                });
    }

    private void awaitStored() throws Exception {
        reserve(MAX_IN_FLIGHT);
        inFlight.release(MAX_IN_FLIGHT);
    }

    private void reserve(int messages) throws InterruptedException, TimeoutException {
        if (!inFlight.tryAcquire(messages, STORE_LIMIT_SECONDS, SECONDS)) {
            throw new TimeoutException("%d sends to %s are unconfirmed after %d s"
                    .formatted(MAX_IN_FLIGHT - inFlight.availablePermits(), producer.topic(), STORE_LIMIT_SECONDS));
        }
        if (failure != null) {
            inFlight.release(messages);
            throw new IllegalStateException("A send to " + producer.topic() + " failed", failure);
        }
    }

    private void requireIdle() {
        if (steady != null) {
            throw new IllegalStateException("The publisher is sending at a steady rate. Stop it first.");
        }
    }
}
