/**
 * The REST routes. {@link io.entrybuckets.broker.internal.rest.Routes} lists them, {@code Access} says who may call
 * each, and {@link io.entrybuckets.broker.internal.rest.Router} words every failure. Pulsar 4 and 5 have different
 * servlet and JAX-RS APIs, so nothing here uses either.
 */
@NullMarked
package io.entrybuckets.broker.internal.rest;

import org.jspecify.annotations.NullMarked;
