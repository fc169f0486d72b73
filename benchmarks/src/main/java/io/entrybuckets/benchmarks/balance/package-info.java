/**
 * How evenly a group shares its work. Members acknowledge every message, and a handler that sleeps measures how long it really did.
 *
 * <p>In {@code 16} and {@code zipf}, a group empties a backlog on 10,000 keys and four buckets, with handlers that sleep 1 ms. The ideal is their total time divided by the consumers. The Zipf keys have exponent 1, so the hottest has a tenth of the messages.
 *
 * <p>In {@code slow}, two handlers sleep 1 ms and one 10 ms, and traffic is 70% of their joint capacity. The member with the fewest keys is the slow one, which is stock's better case. Lag is the age of the oldest message that has not reached a handler. It is level once it stays within 1 s to the end, and NaN if it never does.
 */
@NullMarked
package io.entrybuckets.benchmarks.balance;

import org.jspecify.annotations.NullMarked;
