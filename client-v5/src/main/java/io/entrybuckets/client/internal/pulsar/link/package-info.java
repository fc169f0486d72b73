/** The ways to a broker that consumers, readers and dead letters share, and the errors that come back. */
@NullMarked
package io.entrybuckets.client.internal.pulsar.link;

import org.jspecify.annotations.NullMarked;
