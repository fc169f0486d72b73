/** What the application chose about a consumer or a reader, checked. */
@NullMarked
package io.entrybuckets.client.internal.pulsar.options;

import org.jspecify.annotations.NullMarked;
