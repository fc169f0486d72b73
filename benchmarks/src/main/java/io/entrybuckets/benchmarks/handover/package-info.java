/** How long keys wait when their owner changes. docs/performance.md has the method. */
@NullMarked
package io.entrybuckets.benchmarks.handover;

import org.jspecify.annotations.NullMarked;
