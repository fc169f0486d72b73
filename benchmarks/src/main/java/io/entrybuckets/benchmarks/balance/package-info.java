/** How evenly a group shares its work. docs/performance.md has the method. */
@NullMarked
package io.entrybuckets.benchmarks.balance;

import org.jspecify.annotations.NullMarked;
