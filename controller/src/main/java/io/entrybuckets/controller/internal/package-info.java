/**
 * Decides who should own what. {@code Election} starts a {@code SubscriptionCoordinator}, which keeps the members, and
 * {@code Assignor} is the policy. No Pulsar, thread or clock. Not API.
 */
@NullMarked
package io.entrybuckets.controller.internal;

import org.jspecify.annotations.NullMarked;
