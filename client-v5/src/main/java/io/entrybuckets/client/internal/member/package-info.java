/**
 * A member's decisions, as a state machine: events and the time go in, and effects come out through a {@link
 * io.entrybuckets.client.internal.member.Transport}. Nothing here knows Pulsar, a thread or a clock.
 */
@NullMarked
package io.entrybuckets.client.internal.member;

import org.jspecify.annotations.NullMarked;
