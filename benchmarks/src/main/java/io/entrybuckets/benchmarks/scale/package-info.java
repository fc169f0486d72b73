/** How time and memory grow with the size of the job. */
@NullMarked
package io.entrybuckets.benchmarks.scale;

import org.jspecify.annotations.NullMarked;
