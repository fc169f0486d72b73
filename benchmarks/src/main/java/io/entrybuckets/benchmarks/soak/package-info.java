/** {@code bin/soak}: a cluster under traffic and faults, for as long as you like. */
@NullMarked
package io.entrybuckets.benchmarks.soak;

import org.jspecify.annotations.NullMarked;
