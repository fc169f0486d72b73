package io.entrybuckets.proto.internal.progress;

/** Takes one hash back to a message that was handed over in a run, and has it wait. */
public record Retry(long run, Attempt attempt, long delayMillis) {
    public static final long MAX_DELAY_MILLIS = 7L * 24 * 3_600_000;

    public Retry {
        if (delayMillis < 0 || delayMillis > MAX_DELAY_MILLIS) {
            throw new IllegalArgumentException(
                    "A retry's delay must be from 0 to 7 days, but is " + delayMillis + " ms");
        }
    }
}
