/** How fast a group empties a backlog. docs/performance.md has the method. */
@NullMarked
package io.entrybuckets.benchmarks.drain;

import org.jspecify.annotations.NullMarked;
