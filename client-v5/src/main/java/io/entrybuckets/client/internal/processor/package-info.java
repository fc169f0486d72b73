/** The per-key processor, on top of a consumer. */
@NullMarked
package io.entrybuckets.client.internal.processor;

import org.jspecify.annotations.NullMarked;
