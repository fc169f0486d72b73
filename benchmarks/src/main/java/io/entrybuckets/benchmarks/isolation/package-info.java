/**
 * What one stuck member costs the others and the broker.
 *
 * <p>Four members read batches of 10 messages, on 1,000 keys and four buckets. The one that stops stays connected, keeps its ranges, and no longer receives. The others have until 5 s pass without a delivery to get their messages.
 *
 * <p>In {@code stuck}, messages arrive at 25,000 a second, once with nobody stuck and once with one. For a side that starves, the p99 is a lower bound: it would grow with the stall.
 *
 * <p>In {@code memory}, Pulsar's entry cache is off and the broker's heap is dumped. Dispatch is what is reachable only through our objects, or through stock's dispatcher. The clients' memory is not counted.
 */
@NullMarked
package io.entrybuckets.benchmarks.isolation;

import org.jspecify.annotations.NullMarked;
