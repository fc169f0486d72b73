/** x */
@NullMarked
package io.entrybuckets.benchmarks.links;

import org.jspecify.annotations.NullMarked;
