/**
 * The dispatcher's decisions, as a state machine: events and the time go in, and effects come out through a {@link
 * io.entrybuckets.broker.internal.lanes.Host}. Nothing here knows Pulsar, a thread or a clock.
 */
@NullMarked
package io.entrybuckets.broker.internal.lanes;

import org.jspecify.annotations.NullMarked;
