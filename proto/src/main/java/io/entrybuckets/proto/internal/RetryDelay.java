package io.entrybuckets.proto.internal;

/** How long to wait before trying again. Each failure in a row doubles that, so that a long outage costs little. */
public final class RetryDelay {
    private static final int FIRST_MILLIS = 100;
    private static final int MAX_MILLIS = 5_000;

    private int lastMillis;

    public int nextMillis() {
        lastMillis = Math.min(MAX_MILLIS, Math.max(FIRST_MILLIS, 2 * lastMillis));
        return lastMillis;
    }

    public void reset() {
        lastMillis = 0;
    }
}
