/**
 * The REST routes. {@link io.entrybuckets.broker.internal.rest.TopicResource} maps a request to a handler, {@code
 * Access} says who may make it, and {@link io.entrybuckets.broker.internal.rest.ErrorMapper} words every failure.
 */
@NullMarked
package io.entrybuckets.broker.internal.rest;

import org.jspecify.annotations.NullMarked;
