package io.entrybuckets.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;

/**
 * Runs a handler on many keys at once and on each key in order, acknowledges what has been handled, and retries what
 * has failed.
 *
 * @see KeyedConsumer.Builder#process
 */
public interface Processor extends AutoCloseable {
    /** Handles one message. If it throws, the message and the rest of its key wait, and come again. */
    @FunctionalInterface
    interface Handler<T> {
        void handle(Message<T> message) throws Exception;
    }

    /** Returns the consumer's {@link KeyedConsumer#status}. */
    List<KeyedConsumer.RangeStatus> status();

    /** Completes when the processor has been closed, and fails if its consumer stops by itself. */
    CompletableFuture<Void> stopped();

    /** Takes no more messages, finishes those that it has for up to 30 seconds, and leaves the group. */
    @Override
    void close() throws PulsarClientException;
}
