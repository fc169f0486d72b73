package io.entrybuckets.proto.internal.progress;

/** Takes a whole hash back to a message of a run, and has it wait. A consumer that follows no single keys asks for it. */
public record Retry(long run, Attempt attempt, long delayMillis) {

    public Retry {
        if (delayMillis < 0 || delayMillis > KeyProgress.MAX_WAIT_MILLIS) {
            throw new IllegalArgumentException(
                    "A retry's delay must be from 0 to 7 days, but is " + delayMillis + " ms");
        }
    }
}
