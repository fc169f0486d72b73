/** Publishes the messages that have failed too often to a dead-letter topic. */
@NullMarked
package io.entrybuckets.client.internal.pulsar.letters;

import org.jspecify.annotations.NullMarked;
