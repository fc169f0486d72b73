package io.entrybuckets.quorum.internal;

import java.time.Duration;

/** Checks the times that builders are given. */
public final class Durations {
    /** As good as for ever, and it still fits a long of nanoseconds when it is added to a clock. */
    private static final Duration LONGEST = Duration.ofDays(100 * 365);

    private Durations() {}

    public static Duration positive(String name, Duration time) {
        if (time.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException(name + " must be at least 1 ms, not " + time);
        }
        return time.compareTo(LONGEST) > 0 ? LONGEST : time;
    }
}
