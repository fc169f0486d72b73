package io.entrybuckets.client.internal.pulsar.link;

import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.impl.PulsarClientImpl;

/**
 * Pulsar's own client.
 *
 * @param connections its classic client, which the v5 one is built on
 */
public record StockClient(PulsarClient v5, PulsarClientImpl connections) {}
