package io.entrybuckets.client;

import io.entrybuckets.client.internal.pulsar.ClientBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;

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
}
