package io.entrybuckets.broker.internal.lanes;

/**
 * What a dispatcher works with. {@code conf/entry-buckets.conf} explains the deadline and the interval.
 *
 * @param proofMillis for how long a {@link Proof} is fresh
 * @param maxKeys how many keys of a segment may be apart from their lanes
 * @param honoursDelays whether an entry waits for its delivery time, as it does where stock consumers are served
 */
public record DispatchSettings(
        int proofMillis, int revokeDeadlineMillis, int watermarkIntervalMillis, int maxKeys, boolean honoursDelays) {
    public DispatchSettings(int proofMillis, int revokeDeadlineMillis, int watermarkIntervalMillis) {
        this(proofMillis, revokeDeadlineMillis, watermarkIntervalMillis, 25_000, false);
    }

    public DispatchSettings honouringDelays(boolean honours) {
        return new DispatchSettings(proofMillis, revokeDeadlineMillis, watermarkIntervalMillis, maxKeys, honours);
    }
}
