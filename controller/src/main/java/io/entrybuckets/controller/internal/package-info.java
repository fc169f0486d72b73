/**
 * Decides who should own what. {@link io.entrybuckets.controller.internal.SubscriptionCoordinator} keeps the members,
 * and {@link io.entrybuckets.controller.internal.Assignor} is the policy. No Pulsar, thread or clock. Not API.
 */
@NullMarked
package io.entrybuckets.controller.internal;

import org.jspecify.annotations.NullMarked;
