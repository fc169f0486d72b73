package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.internal.Offset;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Paces the deliveries of batches that cannot be opened. Such a batch may be sound to a client, so it is sent. But one that is not
 * can end the client's connection each time, and with it all other keys' deliveries. This outlives those connections.
 */
final class DamagedBatches {
    private static final int MAX_BATCHES = 1_000;
    private static final int DELIVERIES = 3;
    private static final int PERIOD_MILLIS = 60_000;

    private record Period(long startMillis, int deliveries) {}

    private final Map<Offset, Period> periods = new LinkedHashMap<>();

    /** Returns whether a batch may be delivered now. */
    synchronized boolean count(Offset batch, long nowMillis) {
        Period last = periods.remove(batch);
        Period next = last == null || last.startMillis() + PERIOD_MILLIS <= nowMillis
                ? new Period(nowMillis, 1)
                : new Period(last.startMillis(), last.deliveries() + 1);
        periods.put(batch, next);
        if (periods.size() > MAX_BATCHES) {
            periods.remove(periods.keySet().iterator().next());
        }
        return next.deliveries() <= DELIVERIES;
    }
}
