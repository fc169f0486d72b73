/** Turns snapshots into Prometheus's text format. {@code conf/entry-buckets-alerts.yml} has the rules that read them. */
@NullMarked
package io.entrybuckets.broker.internal.metrics;

import org.jspecify.annotations.NullMarked;
