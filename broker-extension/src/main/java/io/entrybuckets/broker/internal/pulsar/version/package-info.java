/** What differs between Pulsar 4.2 and 5.0. No other package may name something that one of them lacks. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.version;

import org.jspecify.annotations.NullMarked;
