/**
 * The engine's front end for stock Key_Shared consumers. It cuts batches into parts, gives each consumer some slices of the
 * ring, and takes their single acknowledgements. The dispatcher's thread owns all of it.
 */
@NullMarked
package io.entrybuckets.broker.internal.keyshared;

import org.jspecify.annotations.NullMarked;
