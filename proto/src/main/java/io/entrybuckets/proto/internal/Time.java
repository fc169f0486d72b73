package io.entrybuckets.proto.internal;

/** State machines are told the time, in milliseconds of a monotonic clock whose origin means nothing. */
public final class Time {
    /** A deadline that never comes. */
    public static final long NEVER = Long.MAX_VALUE;

    /** Earlier than any reading of the clock, yet safe to add a duration to. */
    public static final long LONG_AGO = Long.MIN_VALUE / 2;

    private Time() {}
}
