/** One loaded log: its thread, the readers of its ledger, and the proof that this broker owns it. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.log;

import org.jspecify.annotations.NullMarked;
