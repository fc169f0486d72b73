/** Reads single messages: by key, by id, or the last of each log. */
@NullMarked
package io.entrybuckets.client.internal.pulsar.reader;

import org.jspecify.annotations.NullMarked;
