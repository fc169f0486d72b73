package io.entrybuckets.client;

import io.entrybuckets.client.internal.pulsar.ClientBuilder;
import io.entrybuckets.client.internal.pulsar.KeyedBuilder;
import io.entrybuckets.client.internal.pulsar.ReaderBuilder;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.schema.Schema;

/**
 * Builds Pulsar clients whose stream consumers use entry-bucket dispatch.
 *
 * <pre>{@code
 * PulsarClient client = EntryBuckets.builder().serviceUrl("pulsar://localhost:6650").build();
 * }</pre>
 *
 * <p>Producers, queue consumers, checkpoint consumers and transactions of such a client are Pulsar's own.
 */
public final class EntryBuckets {
    private EntryBuckets() {}

    /** Returns a builder to use in place of {@code PulsarClient.builder()}. */
    public static PulsarClientBuilder builder() {
        return ClientBuilder.create();
    }

    /**
     * Goes on from a consumer's builder to the options that Pulsar's API has no place for.
     *
     * @param builder from {@code newStreamConsumer} of a client that {@link #builder()} made
     */
    public static <T> KeyedConsumer.Builder<T> keyed(StreamConsumerBuilder<T> builder) {
        return new KeyedBuilder<>(builder);
    }

    /**
     * Starts a reader of single messages: the last for a key, one by its id, or the last of each segment.
     *
     * @param client one that {@link #builder()} made, whose connections the reader shares
     */
    public static <T> TopicReader.Builder<T> reader(PulsarClient client, Schema<T> schema) {
        return new ReaderBuilder<>(client, schema);
    }
}
