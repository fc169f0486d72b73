/** The program behind {@code bin/demo}. */
@NullMarked
package io.entrybuckets.benchmarks.demo;

import org.jspecify.annotations.NullMarked;
