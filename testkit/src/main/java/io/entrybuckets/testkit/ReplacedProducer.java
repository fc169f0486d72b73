package io.entrybuckets.testkit;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/**
 * A stock v5 producer that is replaced when it has lost track of its topic's layout. Pulsar's layout watch ends for good
 * if a broker answers its reconnect with an error, and from the next split or merge on the producer writes to a sealed
 * segment. Its successor sends again, in order, all that was not confirmed.
 *
 * <p>One thread of its own owns the state. The {@link Publisher} limits how much is unconfirmed.
 */
final class ReplacedProducer implements AutoCloseable {
    /** Longer than a failover. */
    private static final Duration REPLACEMENT_LIMIT = Duration.ofMinutes(2);

    private static final class Send {
        final String key;
        final byte[] value;
        final CompletableFuture<Object> stored = new CompletableFuture<>();

        Send(String key, byte[] value) {
            this.key = key;
            this.value = value;
        }
    }

    private final Callable<Producer<byte[]>> factory;
    private final String topic;
    private final ExecutorService owner = Executors.newSingleThreadExecutor();
    private final Set<Send> unconfirmed = new LinkedHashSet<>();
    private Producer<byte[]> current;

    ReplacedProducer(Callable<Producer<byte[]>> factory) throws Exception {
        this.factory = factory;
        current = factory.call();
        topic = current.topic();
    }

    String topic() {
        return topic;
    }

    CompletableFuture<?> send(String key, byte[] value) {
        Send send = new Send(key, value);
        owner.execute(() -> {
            unconfirmed.add(send);
            attempt(send);
        });
        return send.stored;
    }

    @Override
    public void close() throws Exception {
        try {
            owner.submit(() -> {
                        current.close();
                        return null;
                    })
                    .get(REPLACEMENT_LIMIT.toSeconds(), TimeUnit.SECONDS);
        } finally {
            owner.shutdownNow();
        }
    }

    private void attempt(Send send) {
        Producer<byte[]> sender = current;
        Publisher.sendThrough(sender, send.key, send.value)
                .whenCompleteAsync((id, error) -> settle(sender, send, error), owner);
    }

    private void settle(Producer<byte[]> sender, Send send, @Nullable Throwable error) {
        if (!sender.equals(current)) {
            // Its successor has sent this again.
            return;
        }
        if (error != null
                && FutureUtil.unwrapCompletionException(error)
                        instanceof PulsarClientException.TopicTerminatedException) {
            replace();
            return;
        }
        unconfirmed.remove(send);
        if (error == null) {
            send.stored.complete(send);
        } else {
            send.stored.completeExceptionally(error);
        }
    }

    private void replace() {
        System.out.printf("  The stock producer of %s writes to a sealed segment, and is replaced%n", topic);
        try {
            current.close();
            Await.until(topic + " takes a new producer", REPLACEMENT_LIMIT, this::tryToCreate);
            unconfirmed.forEach(this::attempt);
        } catch (Exception failure) {
            unconfirmed.forEach(send -> send.stored.completeExceptionally(failure));
            unconfirmed.clear();
        }
    }

    /** The stock client gives up on a new producer at the first error, such as a bundle that is being unloaded. */
    private boolean tryToCreate() throws Exception {
        try {
            current = factory.call();
            return true;
        } catch (PulsarClientException duringAFault) {
            return false;
        }
    }
}
