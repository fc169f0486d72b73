/**
 * The engine, as a state machine: calls and the time go in, and effects come out through a {@link
 * io.entrybuckets.broker.internal.lanes.Host} and each consumer's {@link io.entrybuckets.broker.internal.lanes.Outlet}.
 * Nothing here knows a protocol, Pulsar, a thread or a clock.
 */
@NullMarked
package io.entrybuckets.broker.internal.lanes;

import org.jspecify.annotations.NullMarked;
