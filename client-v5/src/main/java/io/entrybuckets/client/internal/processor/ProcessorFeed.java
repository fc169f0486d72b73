package io.entrybuckets.client.internal.processor;

import io.entrybuckets.client.KeyedConsumer;
import java.time.Duration;
import java.util.List;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;

/** What the processor needs of a consumer. */
public interface ProcessorFeed<T> {
    /** Waits for a message, and returns it with those that are ready behind it, until they hold {@code maxBytes}. */
    List<WorkQueue.Task<Message<T>>> receiveUpTo(int max, long maxBytes) throws PulsarClientException;

    /**
     * Returns whether a message is still this consumer's to handle, and waits while that is not known. Throws once the
     * consumer has failed.
     */
    boolean isStillOurs(Message<T> message, int order) throws PulsarClientException;

    void acknowledge(Message<T> message);

    /** Has a message come again, or makes it a dead letter. Returns false if too many keys wait already. */
    boolean retry(Message<T> message, int failures, Duration delay, @Nullable Throwable cause)
            throws PulsarClientException;

    List<KeyedConsumer.RangeStatus> status();

    /** Makes {@link #receiveUpTo} fail from now on. Acknowledging still works. */
    void stopReceiving();

    void close() throws PulsarClientException;
}
