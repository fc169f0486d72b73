/** Reads by key: what each level costs, and what the key index costs a publisher. */
@NullMarked
package io.entrybuckets.benchmarks.get;

import org.jspecify.annotations.NullMarked;
