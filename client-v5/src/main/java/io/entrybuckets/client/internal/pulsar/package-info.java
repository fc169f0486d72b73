/** The client and its builders, which put together the adapters to Pulsar's client in the packages below. */
@NullMarked
package io.entrybuckets.client.internal.pulsar;

import org.jspecify.annotations.NullMarked;
