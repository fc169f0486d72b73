/**
 * What benchmarks share: a broker, a group of consumers, a record of deliveries, and the scorecard.
 *
 * <p>Both sides use one stock Pulsar 5.0.1 standalone that has the NAR, in a child JVM on loopback, with G1, a 1.5 GB heap and no journal fsync. The producer is the stock v5 one with default batching, and a message is 100 B. Topics have auto-scale off, or Pulsar would split them under load.
 *
 * <p>Each member has a client, a connection and a thread of its own, with default settings. It receives, passes the message to the checker, and acknowledges. Only the client's builder differs between the sides. The checker sees every message of every round: a key may go back, which is a redelivery, and a jump forward counts as out of order.
 *
 * <p>CPU is user and system time of a whole process. So it includes the compiler, the collector, the bookie and the checker.
 *
 * <p>To add a benchmark, implement {@link io.entrybuckets.benchmarks.frame.Benchmark} and name it in {@code Bench}.
 */
@NullMarked
package io.entrybuckets.benchmarks.frame;

import org.jspecify.annotations.NullMarked;
