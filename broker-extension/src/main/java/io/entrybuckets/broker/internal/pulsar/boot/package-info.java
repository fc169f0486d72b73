/** Gets the NAR into the broker: the entry points, the start-up check, the topic factory and the servlets. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.boot;

import org.jspecify.annotations.NullMarked;
