/** The delay from send to receive. */
@NullMarked
package io.entrybuckets.benchmarks.latency;

import org.jspecify.annotations.NullMarked;
