/** The producer and the reader over Pulsar's v5 client: threads, locks, time, and what is written on a message. */
@NullMarked
package io.entrybuckets.quorum.internal.pulsar;

import org.jspecify.annotations.NullMarked;
