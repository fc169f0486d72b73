package io.entrybuckets.client.internal.processor;

import io.entrybuckets.proto.internal.progress.Retry;
import java.time.Duration;

/** A wait that doubles with every failure. */
public record Backoff(Duration first, Duration max) {
    public Backoff {
        if (first.isNegative()
                || first.compareTo(max) > 0
                || max.compareTo(Duration.ofMillis(Retry.MAX_DELAY_MILLIS)) > 0) {
            throw new IllegalArgumentException(
                    "A back-off needs 0 <= first <= max <= 7 days, but got " + first + " and " + max);
        }
    }

    Duration after(int failures) {
        Duration doubled = first.multipliedBy(1L << Math.min(failures - 1, 30));
        return doubled.compareTo(max) < 0 ? doubled : max;
    }
}
