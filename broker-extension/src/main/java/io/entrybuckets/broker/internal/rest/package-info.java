/**
 * The REST routes and their handlers. {@link io.entrybuckets.broker.internal.rest.Routes} lists them. Pulsar 4 and 5 have
 * different servlet and JAX-RS APIs, so nothing here uses either.
 */
@NullMarked
package io.entrybuckets.broker.internal.rest;

import org.jspecify.annotations.NullMarked;
