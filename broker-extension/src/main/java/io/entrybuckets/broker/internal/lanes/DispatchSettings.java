package io.entrybuckets.broker.internal.lanes;

/**
 * The durations that a dispatcher works with. {@code conf/entry-buckets.conf} explains the last two.
 *
 * @param proofMillis for how long a {@link Proof} is fresh
 */
public record DispatchSettings(int proofMillis, int revokeDeadlineMillis, int watermarkIntervalMillis) {}
