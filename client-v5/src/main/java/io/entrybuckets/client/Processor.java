package io.entrybuckets.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a handler on many keys at once and on each key in order, acknowledges what has been handled, and retries what
 * has failed. A key that fails, hangs or is hot delays only itself. Any thread may call any method, a handler's too.
 *
 * @see KeyedConsumer.Builder#process
 */
public interface Processor extends AutoCloseable {
    /** Handles one message. If it throws, the message and the rest of its key wait, and come again. */
    @FunctionalInterface
    interface Handler<T> {
        void handle(Message<T> message) throws Exception;
    }

    /**
     * Handles many messages at once. Each key's are in order, and no other call has any of that key meanwhile.
     *
     * <p>If it throws, all of them come again at once, in batches of half the size, and no attempt counts. Only a message
     * that fails in a batch of its own waits, and may become a dead letter. So the handler must tolerate repeats of what
     * it had done before it threw.
     */
    @FunctionalInterface
    interface BatchHandler<T> {
        void handle(List<Message<T>> messages) throws Exception;
    }

    /**
     * Says that no further attempt can succeed, so the message becomes a dead letter at once, even in an outage. It may be
     * the cause of what is thrown. Without a dead-letter topic, the message is retried like any other.
     */
    final class FinalException extends RuntimeException {
        private static final long serialVersionUID = 1;

        public FinalException(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** Says that the message is not at fault, so this failure makes it no dead letter, though it counts as an attempt. It may be the cause of what is thrown. */
    final class TransientException extends RuntimeException {
        private static final long serialVersionUID = 1;

        public TransientException(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** The first of these that applies to a processor. More states may be added. */
    enum State {
        /** It is closing or closed, or its consumer has failed. */
        STOPPED,
        /** Every handler has overrun its timeout, or else 10 seconds, so nothing can start. */
        HUNG,
        PAUSED,
        /** A broker that it needs does not answer. */
        DISCONNECTED,
        /** Most keys fail. */
        OUTAGE,
        /** A segment has as many keys behind as it can have, so its other keys wait. */
        TOO_MANY_BEHIND,
        RUNNING
    }

    /**
     * How a processor is doing.
     *
     * @param keysBehind how many keys the others have passed: they have failed, are slow or hot, or are catching up
     */
    record Health(State state, int keysBehind, int hungHandlers) {
        /** For a liveness probe: false if only a restart will help. */
        public boolean isLive() {
            return state != State.STOPPED && state != State.HUNG;
        }

        /** For a readiness probe: whether a new message would be handled now. */
        public boolean isReady() {
            return state == State.RUNNING;
        }
    }

    /** Starts no more handlers until {@link #resume}. Those that are running go on, and the processor keeps its keys. */
    default void pause() {
        throw new UnsupportedOperationException();
    }

    default void resume() {
        throw new UnsupportedOperationException();
    }

    /** Returns at once, and asks no broker. */
    default Health health() {
        throw new UnsupportedOperationException();
    }

    /** Returns the consumer's {@link KeyedConsumer#status}. */
    List<KeyedConsumer.RangeStatus> status();

    /** Completes when the processor has been closed, and fails within about a second if its consumer stops by itself. */
    CompletableFuture<Void> stopped();

    /**
     * Starts no more handlers, waits up to 30 seconds for those that are running, and leaves the group. All other messages
     * go to the next owner. Inside a handler or a listener it returns at once, and {@link #stopped} says when it is over.
     */
    @Override
    void close() throws PulsarClientException;
}
