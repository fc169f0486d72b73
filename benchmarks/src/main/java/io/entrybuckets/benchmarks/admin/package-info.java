/** {@code bin/bench admin}: what an operator's question costs. */
@NullMarked
package io.entrybuckets.benchmarks.admin;

import org.jspecify.annotations.NullMarked;
