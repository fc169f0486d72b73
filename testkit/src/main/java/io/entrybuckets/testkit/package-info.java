/**
 * What the tests, the demo and the benchmarks share.
 *
 * <p>{@link io.entrybuckets.testkit.Standalone} and {@link io.entrybuckets.testkit.Cluster} run stock Pulsar in child JVMs. A {@link
 * io.entrybuckets.testkit.Publisher} numbers the messages of each key, {@link io.entrybuckets.testkit.Worker}s consume
 * them, and the {@link io.entrybuckets.testkit.Checker} judges what they saw.
 */
@NullMarked
package io.entrybuckets.testkit;

import org.jspecify.annotations.NullMarked;
