/** Serves the reads of one log, to readers' connections and to the REST routes. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.reads;

import org.jspecify.annotations.NullMarked;
