/** Puts our dispatcher and coordinator behind a subscription of Pulsar's. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.subscription;

import org.jspecify.annotations.NullMarked;
