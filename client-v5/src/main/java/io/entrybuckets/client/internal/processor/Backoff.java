package io.entrybuckets.client.internal.processor;

import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.time.Duration;

/** A wait that doubles with every failure. */
public record Backoff(Duration first, Duration max) {
    public Backoff {
        if (first.isNegative()
                || first.compareTo(max) > 0
                || max.compareTo(Duration.ofMillis(KeyProgress.MAX_WAIT_MILLIS)) > 0) {
            throw new IllegalArgumentException(
                    "A back-off needs 0 <= first <= max <= 7 days, but got " + first + " and " + max);
        }
    }

    long millisAfter(int failures) {
        Duration doubled = first.multipliedBy(1L << Math.min(Math.max(0, failures - 1), 30));
        return (doubled.compareTo(max) < 0 ? doubled : max).toMillis();
    }
}
