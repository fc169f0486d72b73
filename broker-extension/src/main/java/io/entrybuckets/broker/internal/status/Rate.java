package io.entrybuckets.broker.internal.status;

import io.entrybuckets.proto.internal.Time;

/** Events per second, mostly of the last few. Pulsar's own rates are a minute old, too old to watch a handover by. */
public final class Rate {
    private static final double DECAY_MILLIS = 3_000;

    private double perSecond;
    private long atMillis = Time.LONG_AGO;

    public void add(long events, long nowMillis) {
        perSecond = perSecond(nowMillis) + events * 1000 / DECAY_MILLIS;
        atMillis = nowMillis;
    }

    /** As {@link #perSecond}, to a tenth. */
    public double rounded(long nowMillis) {
        return Math.round(perSecond(nowMillis) * 10) / 10.0;
    }

    public double perSecond(long nowMillis) {
        return perSecond * Math.exp((atMillis - nowMillis) / DECAY_MILLIS);
    }
}
