package io.entrybuckets.client.internal.processor;

import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.client.internal.member.Inbox;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;

/** What the processor needs of a consumer. All but the last four methods need its lock. */
public interface ProcessorFeed<T> {
    ReentrantLock lock();

    Inbox<Message<T>> inbox();

    long nowMillis();

    /** Has a task run, under the lock, after each of the consumer's events. */
    void onEvent(Runnable task);

    /** The processor has acknowledged something, or has given it back. */
    void onProgress();

    /** Whether handlers may be given messages: the listener is up to date, and the consumer neither waits nor has stopped. */
    boolean mayHandOver();

    /** Whether the listener has yet to hear of some keys. */
    boolean hasNews();

    /** Makes one call to the listener, which lets go of the lock meanwhile. */
    void tellNews();

    /** Returns why the consumer has stopped, or null. */
    @Nullable
    PulsarClientException failure();

    /** Stops the consumer, for a fault of the processor's. */
    void fail(Throwable fault);

    /** Leaves the group, but keeps the keys that handlers are at work on. */
    void resign();

    boolean isConnected();

    boolean hasTooManyBehind();

    /** Returns the topic and the subscription, for the log. */
    String name();

    /** Returns once the letter is stored. */
    void sendLetter(Message<T> message, int attempts, Throwable cause) throws PulsarClientException;

    List<KeyedConsumer.RangeStatus> status();

    /** Tells the listener of the keys that are left, and leaves. */
    void close();
}
