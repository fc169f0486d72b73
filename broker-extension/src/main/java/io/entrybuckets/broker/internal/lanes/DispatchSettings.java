package io.entrybuckets.broker.internal.lanes;

/**
 * What a dispatcher works with. {@code conf/entry-buckets.conf} explains the deadline and the interval.
 *
 * @param proofMillis for how long a {@link Proof} is fresh
 * @param maxKeys how many keys of a segment may be apart from their lanes
 */
public record DispatchSettings(int proofMillis, int revokeDeadlineMillis, int watermarkIntervalMillis, int maxKeys) {
    public DispatchSettings(int proofMillis, int revokeDeadlineMillis, int watermarkIntervalMillis) {
        this(proofMillis, revokeDeadlineMillis, watermarkIntervalMillis, 25_000);
    }
}
