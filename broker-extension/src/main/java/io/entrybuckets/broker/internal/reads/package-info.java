/** Reads of one log: the levels, the proof of ownership, the key index and the scan. It knows no Pulsar, thread or clock. */
@NullMarked
package io.entrybuckets.broker.internal.reads;

import org.jspecify.annotations.NullMarked;
