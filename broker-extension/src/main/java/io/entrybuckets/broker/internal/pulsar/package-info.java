/** The adapters, in the packages below, are all that touches a broker's internals. Here is what they share. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar;

import org.jspecify.annotations.NullMarked;
