/** The programs behind {@code bin/bench} and {@code bin/cluster}. */
@NullMarked
package io.entrybuckets.benchmarks;

import org.jspecify.annotations.NullMarked;
