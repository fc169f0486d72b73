/** The entry point for applications: {@link io.entrybuckets.client.EntryBuckets}. */
@NullMarked
package io.entrybuckets.client;

import org.jspecify.annotations.NullMarked;
