package io.entrybuckets.client;

import java.time.Duration;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;

/**
 * Reads single messages of a topic, with no subscription. It is safe for any number of threads, and closes with its
 * client. A read that cannot be answered at its level fails with a {@link ReadException}.
 *
 * @see EntryBuckets#reader
 */
public interface TopicReader<T> extends AutoCloseable {
    /**
     * A message or its absence.
     *
     * @param token covers what this read saw, and the token that it was given
     */
    record Result<T>(Optional<Message<T>> message, ReadToken token) {}

    /**
     * The end of a topic.
     *
     * @param messages the last of each segment or partition that has any, by its number
     */
    record Tail<T>(SortedMap<Long, Message<T>> messages, ReadToken token) {}

    /** As {@link #get(String, Consistency)}, at the eventual level. */
    default Result<T> get(String key) throws PulsarClientException {
        return get(key, Consistency.eventual());
    }

    /** Returns a key's last message: none if it was never written, or if its last message has no value. */
    Result<T> get(String key, Consistency consistency) throws PulsarClientException;

    /** For a key that was set with {@code keyBytes}. */
    Result<T> get(byte[] key, Consistency consistency) throws PulsarClientException;

    Result<T> getById(MessageId id, Consistency consistency) throws PulsarClientException;

    /** For an id from Pulsar's classic client. */
    Result<T> getById(org.apache.pulsar.client.api.MessageId id, Consistency consistency) throws PulsarClientException;

    Tail<T> tail(Consistency consistency) throws PulsarClientException;

    CompletableFuture<Result<T>> getAsync(String key, Consistency consistency);

    CompletableFuture<Result<T>> getAsync(byte[] key, Consistency consistency);

    CompletableFuture<Result<T>> getByIdAsync(MessageId id, Consistency consistency);

    CompletableFuture<Result<T>> getByIdAsync(org.apache.pulsar.client.api.MessageId id, Consistency consistency);

    CompletableFuture<Tail<T>> tailAsync(Consistency consistency);

    /** Reads that are under way fail. */
    @Override
    void close();

    /** A reader's options. */
    interface Builder<T> {
        /** A short name means a scalable topic. With the name of one partition, the reader asks no other. */
        Builder<T> topic(String name);

        /** How long a read may wait for an owner and for its token: from 1 ms to 5 minutes. The default is 10 s. */
        Builder<T> timeout(Duration timeout);

        /** Gives the keys to decrypt with. Its failure action does not apply: a read that cannot decrypt fails. */
        Builder<T> encryptionPolicy(ConsumerEncryptionPolicy policy);

        /** The subscription name that Pulsar authorizes the reader under, for a namespace that restricts those. */
        Builder<T> authorizedAs(String subscriptionName);

        /** Connects to nothing yet, so it is the first read that finds a topic missing. */
        TopicReader<T> create() throws PulsarClientException;
    }
}
