package io.entrybuckets.testkit;

import io.entrybuckets.client.EntryBuckets;
import java.util.function.Supplier;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientException;

/** Whose stream consumer a client makes. Everything after the builder is the same code. */
public enum Flavor implements Supplier<PulsarClientBuilder> {
    STOCK,
    OURS;

    @Override
    public PulsarClientBuilder get() {
        return switch (this) {
            case STOCK -> PulsarClient.builder();
            case OURS -> EntryBuckets.builder();
        };
    }

    public PulsarClient connect(Deployment pulsar) throws PulsarClientException {
        return get().serviceUrl(pulsar.serviceUrl()).build();
    }
}
