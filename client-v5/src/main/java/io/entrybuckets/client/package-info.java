/**
 * The API for applications. {@link io.entrybuckets.client.EntryBuckets} is all that a drop-in needs; {@link
 * io.entrybuckets.client.KeyedConsumer} and {@link io.entrybuckets.client.Processor} add what Pulsar's API lacks.
 */
@NullMarked
package io.entrybuckets.client;

import org.jspecify.annotations.NullMarked;
