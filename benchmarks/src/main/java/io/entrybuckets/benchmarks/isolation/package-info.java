/** What one stuck member costs the others and the broker. docs/performance.md has the method. */
@NullMarked
package io.entrybuckets.benchmarks.isolation;

import org.jspecify.annotations.NullMarked;
