/** A stream consumer: it runs a membership for each topic over Pulsar's client, and hands messages over. */
@NullMarked
package io.entrybuckets.client.internal.pulsar.consumer;

import org.jspecify.annotations.NullMarked;
