/**
 * What agreement among three clusters costs, and the loss of one. They are standalones without the NAR, with topics of 1, 2 and 4 segments.
 *
 * <p>{@code merge} has three lists in memory, of which two must agree. In {@code read} all three must, so that the reader takes every copy of 400,000 messages. Its peer is three stock consumers that check no order. In {@code kill}, one cluster gets SIGKILL at 2,000 messages a second, and the pause is the longest time between two deliveries in the next 3 s.
 */
@NullMarked
package io.entrybuckets.benchmarks.quorum;

import org.jspecify.annotations.NullMarked;
