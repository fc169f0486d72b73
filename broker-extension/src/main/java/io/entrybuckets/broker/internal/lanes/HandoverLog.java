package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.Snapshot.Cause;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The last handovers of one subscription on one segment, and the totals of all. It outlives a dispatcher. */
public final class HandoverLog {
    static final int MAX_RECENT = 16;

    /** Who last gave a range up, why, and since when it has not flowed. */
    private record Vacancy(long memberId, Cause cause, long sinceMillis) {
        static final Vacancy NONE = new Vacancy(Lane.NO_OWNER, Cause.FIRST_OWNER, 0);
    }

    private record Move(Ranges ranges, Vacancy from, long to, long atMillis) {
        long millis() {
            return from.cause() == Cause.FIRST_OWNER ? 0 : atMillis - from.sinceMillis();
        }
    }

    private final RingMap<Vacancy> vacancies = new RingMap<>(Vacancy.NONE);
    private final Deque<Move> recent = new ArrayDeque<>(1);
    private final Map<Cause, Long> counts = new EnumMap<>(Cause.class);
    private long totalMillis;
    private long leaseLosses;

    void onReleased(long memberId, HashRange range, Cause cause, long stoppedAtMillis) {
        vacancies.put(range, new Vacancy(memberId, cause, stoppedAtMillis));
    }

    void onLeaseLost() {
        leaseLosses++;
    }

    void onGranted(long memberId, Ranges ranges, long nowMillis) {
        Map<Vacancy, Ranges> byVacancy = new LinkedHashMap<>();
        vacancies
                .pieces(ranges)
                .forEach(piece -> byVacancy.merge(piece.value(), Ranges.of(piece.range()), Ranges::union));
        vacancies.update(ranges, filled -> Vacancy.NONE);
        byVacancy.forEach((vacancy, part) -> add(new Move(part, vacancy, memberId, nowMillis)));
    }

    private void add(Move move) {
        if (recent.size() == MAX_RECENT) {
            recent.removeLast();
        }
        recent.addFirst(move);
        if (move.from().cause() != Cause.FIRST_OWNER) {
            counts.merge(move.from().cause(), 1L, Long::sum);
            totalMillis += move.millis();
        }
    }

    /** Returns the newest first, with their times on a wall clock that is so far ahead of the dispatcher's. */
    public List<Snapshot.Handover> recent(LongFunction<@Nullable String> names, long wallClockAheadMillis) {
        return recent.stream()
                .map(move -> new Snapshot.Handover(
                        move.atMillis() + wallClockAheadMillis,
                        move.ranges().list(),
                        LaneState.label(move.from().memberId()),
                        names.apply(move.from().memberId()),
                        Identity.label(move.to()),
                        names.apply(move.to()),
                        move.from().cause(),
                        move.millis()))
                .toList();
    }

    public Map<Cause, Long> counts() {
        return new EnumMap<>(counts);
    }

    public long totalMillis() {
        return totalMillis;
    }

    public long leaseLosses() {
        return leaseLosses;
    }
}
