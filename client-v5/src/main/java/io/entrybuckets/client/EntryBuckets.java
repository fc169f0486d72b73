package io.entrybuckets.client;

import io.entrybuckets.client.internal.pulsar.ClientBuilder;
import io.entrybuckets.client.internal.pulsar.KeyedBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;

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
        return new ClientBuilder();
    }

    /**
     * Goes on from a consumer's builder to the options that Pulsar's API has no place for.
     *
     * @param builder from {@code newStreamConsumer} of a client that {@link #builder()} made
     */
    public static <T> KeyedConsumer.Builder<T> keyed(StreamConsumerBuilder<T> builder) {
        return new KeyedBuilder<>(builder);
    }
}
