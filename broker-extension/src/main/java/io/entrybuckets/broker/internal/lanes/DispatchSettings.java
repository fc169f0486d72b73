package io.entrybuckets.broker.internal.lanes;

/**
 * The durations that a dispatcher works with. {@code conf/entry-buckets.conf} explains each.
 */
public record DispatchSettings(
        int leaseMillis, int revokeDeadlineMillis, int rejoinGraceMillis, int watermarkIntervalMillis) {}
