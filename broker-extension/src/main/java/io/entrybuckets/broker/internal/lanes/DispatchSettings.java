package io.entrybuckets.broker.internal.lanes;

/**
 * The durations that a dispatcher works with. {@code conf/entry-buckets.conf} explains each.
 */
public record DispatchSettings(
        int leaseMillis, int revokeDeadlineMillis, int rejoinGraceMillis, int watermarkIntervalMillis) {
    /** How long a new dispatcher holds stored owners' lanes: until the last lease of a deposed broker has ended. */
    long returnMillis() {
        return 2L * leaseMillis;
    }
}
