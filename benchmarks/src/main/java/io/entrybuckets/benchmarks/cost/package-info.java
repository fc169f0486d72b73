/** What an entry and an acknowledgement cost when batching does not hide it. */
@NullMarked
package io.entrybuckets.benchmarks.cost;

import org.jspecify.annotations.NullMarked;
