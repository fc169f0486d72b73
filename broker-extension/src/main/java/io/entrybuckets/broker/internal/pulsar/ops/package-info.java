/** What an operator can ask of a loaded segment: metrics, peek, skip, and a look at its batches. */
@NullMarked
package io.entrybuckets.broker.internal.pulsar.ops;

import org.jspecify.annotations.NullMarked;
