/** {@code bin/bench quorum}. */
@NullMarked
package io.entrybuckets.benchmarks.quorum;

import org.jspecify.annotations.NullMarked;
