/**
 * What distance and a slow link cost. A relay on loopback delays or limits each connection.
 *
 * <p>One consumer reads a backlog on a new subscription: 500,000 messages of 100 B, or ten of 6 MB in chunks of 1 MiB, or 1,000 of 20 KB on 32 segments. The clock runs from the call of {@code subscribe} to the last message. Each side has one round, after one without the delay.
 */
@NullMarked
package io.entrybuckets.benchmarks.links;

import org.jspecify.annotations.NullMarked;
