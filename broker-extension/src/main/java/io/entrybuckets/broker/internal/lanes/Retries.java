package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.Retry;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The hashes whose first unacknowledged message has failed. Each is a lane one hash wide, with no run until it is due. */
final class Retries {
    /** Members keep to {@link Attempt#MAX_PER_SEGMENT}, but several can take the last place at once. */
    private static final int MAX = 4 * Attempt.MAX_PER_SEGMENT;

    private final LaneTable table;
    private final long wallClockAheadMillis;
    private final SortedMap<Integer, Watermarks.Wait> waits = new TreeMap<>();

    Retries(LaneTable table, List<Watermarks.Wait> stored, long wallClockMillis, long nowMillis) {
        this.table = table;
        wallClockAheadMillis = wallClockMillis - nowMillis;
        for (Watermarks.Wait wait : stored) {
            // The last broker's clock may have been far ahead of this one's.
            long dueAtWallMillis = Math.min(wait.dueAtWallMillis(), wallClockMillis + wait.delayMillis());
            waits.put(wait.attempt().hash(), new Watermarks.Wait(wait.attempt(), dueAtWallMillis, wait.delayMillis()));
        }
    }

    boolean isOverfull(int more) {
        return waits.size() + more > MAX && more > 0;
    }

    /** Returns whether the retry is new, and about a lane of that owner. */
    boolean accept(long owner, Retry retry, long nowMillis) {
        Attempt attempt = retry.attempt();
        Watermarks.Wait known = waits.get(attempt.hash());
        if (table.heldSince(owner, attempt.ranges(), retry.run()).isEmpty()
                || (known != null && attempt.equals(known.attempt()))) {
            return false;
        }
        long dueAtWallMillis = nowMillis + wallClockAheadMillis + retry.delayMillis();
        waits.put(attempt.hash(), new Watermarks.Wait(attempt, dueAtWallMillis, retry.delayMillis()));
        return true;
    }

    /** Returns the hashes that are not due yet. */
    Ranges waiting(long nowMillis) {
        return Ranges.of(open().stream()
                .filter(wait -> nowMillis < dueAtMillis(wait))
                .flatMap(wait -> wait.attempt().ranges().list().stream())
                .toList());
    }

    long nextDueAtMillis(long nowMillis) {
        return waits.values().stream()
                .mapToLong(this::dueAtMillis)
                .filter(due -> nowMillis < due)
                .min()
                .orElse(Time.NEVER);
    }

    /** Returns those whose message is still unacknowledged, and forgets the others. */
    List<Watermarks.Wait> open() {
        waits.values()
                .removeIf(wait -> wait.attempt()
                        .message()
                        .isBefore(table.lowestWatermark(wait.attempt().ranges()).passed()));
        return List.copyOf(waits.values());
    }

    Collection<Watermarks.Wait> all() {
        return waits.values();
    }

    long dueAtMillis(Watermarks.Wait wait) {
        return wait.dueAtWallMillis() - wallClockAheadMillis;
    }
}
