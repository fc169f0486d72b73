/** Turns Pulsar's entries into the application's messages: batches, chunks, ids, schemas and decryption. */
@NullMarked
package io.entrybuckets.client.internal.pulsar.message;

import org.jspecify.annotations.NullMarked;
