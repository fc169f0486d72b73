package io.entrybuckets.broker.internal.lanes.history;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The last handovers of one subscription on one segment, and the totals of all. It outlives a dispatcher. */
public final class HandoverLog {
    public static final int MAX_RECENT = 16;

    /** Who last gave a range up, why, and since when it has not flowed. */
    private record Vacancy(long holderId, Cause cause, long sinceMillis) {
        static final Vacancy NONE = new Vacancy(StoredOwners.NOBODY, Cause.FIRST_OWNER, 0);
    }

    /** Ranges that have gone to a consumer, so many {@code millis} after they were stopped. */
    public record Move(Ranges ranges, long from, long to, Cause cause, long atMillis, long millis) {}

    private final RingMap<Vacancy> vacancies = new RingMap<>(Vacancy.NONE);
    private final Deque<Move> recent = new ArrayDeque<>(1);
    private final Map<Cause, Long> counts = new EnumMap<>(Cause.class);
    private long totalMillis;
    private long leaseLosses;

    public void onReleased(long holderId, HashRange range, Cause cause, long stoppedAtMillis) {
        vacancies.put(range, new Vacancy(holderId, cause, stoppedAtMillis));
    }

    public void onEvicted(Cause cause) {
        leaseLosses += cause == Cause.LEASE_LOST ? 1 : 0;
    }

    public void onGranted(long holderId, Ranges ranges, long nowMillis) {
        Map<Vacancy, Ranges> byVacancy = new LinkedHashMap<>();
        vacancies
                .pieces(ranges)
                .forEach(piece -> byVacancy.merge(piece.value(), Ranges.of(piece.range()), Ranges::union));
        vacancies.update(ranges, filled -> Vacancy.NONE);
        byVacancy.forEach((vacancy, part) -> add(new Move(
                part,
                vacancy.holderId(),
                holderId,
                vacancy.cause(),
                nowMillis,
                vacancy.cause() == Cause.FIRST_OWNER ? 0 : nowMillis - vacancy.sinceMillis())));
    }

    private void add(Move move) {
        if (recent.size() == MAX_RECENT) {
            recent.removeLast();
        }
        recent.addFirst(move);
        if (move.cause() != Cause.FIRST_OWNER) {
            counts.merge(move.cause(), 1L, Long::sum);
            totalMillis += move.millis();
        }
    }

    /** Returns the newest first. */
    public List<Move> recent() {
        return List.copyOf(recent);
    }

    public Map<Cause, Long> counts() {
        return new EnumMap<>(counts);
    }

    public long leaseLosses() {
        return leaseLosses;
    }

    public long totalMillis() {
        return totalMillis;
    }
}
