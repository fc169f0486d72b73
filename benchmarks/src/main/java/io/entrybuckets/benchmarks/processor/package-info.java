/** {@code bin/bench processor}. */
@NullMarked
package io.entrybuckets.benchmarks.processor;

import org.jspecify.annotations.NullMarked;
