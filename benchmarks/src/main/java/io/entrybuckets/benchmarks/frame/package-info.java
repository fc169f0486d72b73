/** What benchmarks share: a broker, a group of consumers, a record of deliveries, and the scorecard. */
@NullMarked
package io.entrybuckets.benchmarks.frame;

import org.jspecify.annotations.NullMarked;
