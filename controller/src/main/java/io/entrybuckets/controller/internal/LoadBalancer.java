package io.entrybuckets.controller.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Load;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Moves ranges from a member that lags to one with room, so that both would be through their work together.
 *
 * <p>It is damped three ways: only a lasting lag counts, only a clear gain is taken, and both members must measure
 * again before either is part of another move. So a group in which nobody lags makes no moves, however uneven it is.
 */
final class LoadBalancer {
    /** A member lags once its messages wait for this long. One that is busy but has nearly caught up does not. */
    static final int LAG_MILLIS = 2_000;

    /** How long nobody must have lagged before the even assignment is tried again, to heal the cuts. */
    static final int HEAL_AFTER_MILLIS = 60_000;

    private static final int STEP_MILLIS = 200;

    /** A member has room below this. */
    private static final double MAX_BUSY = 0.8;

    /** Healing must leave everyone below this, which is far enough from lagging not to start over. */
    private static final double MAX_BUSY_AFTER_HEALING = 0.7;

    /** Well below a dispatcher's limit on lanes. */
    private static final int MAX_PIECES_PER_SEGMENT = 2_048;

    private final int maxOwnersPerBucket;
    private final SortedMap<Long, Load> loads = new TreeMap<>();
    private long stepAtMillis = Time.LONG_AGO;
    private long healAtMillis = Time.NEVER;

    LoadBalancer(int maxOwnersPerBucket) {
        this.maxOwnersPerBucket = maxOwnersPerBucket;
    }

    /** Takes a member's load under the assignment that it was last issued, or null to forget it. */
    void onLoad(long memberId, @Nullable Load load) {
        if (load == null) {
            loads.remove(memberId);
        } else {
            loads.put(memberId, load);
        }
    }

    /** The target has been made even, for whatever reason. */
    void onEven() {
        healAtMillis = Time.NEVER;
    }

    /** Returns the target after the moves that are due now. {@code even} gives what the assignor would make of it. */
    Target step(Layout layout, Target target, Supplier<Target> even, long nowMillis) {
        if (nowMillis < stepAtMillis) {
            return target;
        }
        stepAtMillis = nowMillis + STEP_MILLIS;
        List<Long> lagging =
                members(load -> load.lagMillis() >= LAG_MILLIS && !load.slices().isEmpty(), Load::lagMillis);
        if (lagging.isEmpty()) {
            return healAtMillis <= nowMillis ? heal(target, even.get(), nowMillis) : target;
        }
        List<Long> roomy = members(load -> load.busy() < MAX_BUSY, load -> spare(load, Float.MAX_VALUE));
        Target next = target;
        for (int i = 0, taken = 0; i < lagging.size() && taken < roomy.size(); i++) {
            Optional<Target> moved = move(layout, next, lagging.get(i), roomy.get(taken));
            if (moved.isPresent()) {
                next = moved.get();
                taken++;
            }
        }
        if (healAtMillis != Time.NEVER || !next.equals(target)) {
            healAtMillis = nowMillis + HEAL_AFTER_MILLIS;
        }
        return next;
    }

    /** Returns the members that pass a test, the one with the highest figure first. */
    private List<Long> members(Predicate<Load> test, ToDoubleFunction<Load> figure) {
        return loads.entrySet().stream()
                .filter(member -> test.test(member.getValue()))
                .sorted(Map.Entry.comparingByValue(
                        Comparator.comparingDouble(figure).reversed()))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** A member that has never had work is taken to be as fast as {@code ifUnknown}. */
    private static double spare(Load load, double ifUnknown) {
        return (load.capacity() > 0 ? load.capacity() : ifUnknown) * (1 - load.busy());
    }

    private Optional<Target> move(Layout layout, Target target, long from, long to) {
        Load giver = requireNonNull(loads.get(from));
        List<Load.Slice> slices = giver.slices().stream()
                .filter(slice -> layout.segments().containsKey(slice.segmentId()))
                .toList();
        double spare = spare(requireNonNull(loads.get(to)), giver.capacity());
        SortedMap<Long, Ranges> owned =
                requireNonNull(target.rangesOf(List.of(from)).get(from));
        for (List<Load.Slice> choice : SliceChoice.ranked(layout, slices, spare)) {
            List<Target.Grant> moves = new ArrayList<>();
            for (Load.Slice slice : choice) {
                ownedPart(slice, owned)
                        .list()
                        .forEach(range -> moves.add(new Target.Grant(slice.segmentId(), range, to)));
            }
            Target moved = target.with(moves);
            if (!moves.isEmpty() && moves.stream().allMatch(move -> isWithinLimits(layout, moved, move))) {
                return Optional.of(moved);
            }
        }
        return Optional.empty();
    }

    private static Ranges ownedPart(Load.Slice slice, SortedMap<Long, Ranges> owned) {
        return owned.getOrDefault(slice.segmentId(), Ranges.NONE).intersect(Ranges.of(slice.range()));
    }

    private boolean isWithinLimits(Layout layout, Target moved, Target.Grant move) {
        Layout.Segment segment = requireNonNull(layout.segments().get(move.segmentId()));
        RingOwners owners = moved.ownersOf(segment.id());
        return owners.size() <= MAX_PIECES_PER_SEGMENT
                && owners.countIn(segment.bucketAt(move.range().start())) <= maxOwnersPerBucket
                && owners.countIn(segment.bucketAt(move.range().end())) <= maxOwnersPerBucket;
    }

    /** Goes back to the even target if every member could carry its part of today's traffic in it. */
    private Target heal(Target target, Target even, long nowMillis) {
        healAtMillis = nowMillis + HEAL_AFTER_MILLIS;
        if (loads.size() < target.memberCount()) {
            return target;
        }
        SortedMap<Long, SortedMap<Long, Ranges>> owned = target.rangesOf(loads.keySet());
        Map<Long, Double> rates = new HashMap<>();
        loads.forEach((memberId, load) -> {
            for (Load.Slice slice : load.slices()) {
                Ranges ranges = ownedPart(slice, requireNonNull(owned.get(memberId)));
                even.widthsIn(slice.segmentId(), ranges)
                        .forEach((heir, width) -> rates.merge(
                                heir, (double) slice.messagesPerSecond() * width / ranges.width(), Double::sum));
            }
        });
        boolean fits = loads.entrySet().stream()
                .allMatch(member -> member.getValue().capacity() == 0
                        || rates.getOrDefault(member.getKey(), 0.0)
                                <= MAX_BUSY_AFTER_HEALING * member.getValue().capacity());
        if (fits) {
            onEven();
        }
        return fits ? even : target;
    }
}
