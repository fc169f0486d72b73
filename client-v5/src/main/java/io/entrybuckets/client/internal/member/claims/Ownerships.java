package io.entrybuckets.client.internal.member.claims;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A member's {@link Ownership} of a topic's keys. Nothing says which keys a partition of a classic topic holds, so each
 * partition counts as a topic of its own.
 */
public final class Ownerships {

    private final SortedMap<Long, Ownership> byPartition = new TreeMap<>();

    /** Spares the hand-over of each message a look at every partition. */
    private boolean hasNews;

    public Ownership.@Nullable Change next(long nowMillis) {
        return hasNews ? first(ownership -> ownership.next(nowMillis)) : null;
    }

    public Ownership.@Nullable Change last(boolean graceful, long nowMillis) {
        return first(ownership -> ownership.last(graceful, nowMillis));
    }

    public void onTold(Ownership.Change change) {
        requireNonNull(byPartition.get(change.partition())).onTold(change);
        lookForNews();
    }

    /** See {@link Ownership#update}. */
    public long update(Layout layout, Assignment assignment, Gate gate, List<Claims> segments, long nowMillis) {
        Map<Long, Map<Long, Claims>> grouped = new HashMap<>();
        for (Claims claims : segments) {
            long partition = claims.segmentId < layout.partitions() ? claims.segmentId : Ownership.NO_PARTITION;
            byPartition.computeIfAbsent(partition, Ownership::new);
            grouped.computeIfAbsent(partition, first -> new TreeMap<>()).put(claims.segmentId, claims);
        }
        long deadlineMillis = Time.NEVER;
        for (Map.Entry<Long, Ownership> part : byPartition.entrySet()) {
            Map<Long, Claims> its = grouped.getOrDefault(part.getKey(), Map.of());
            deadlineMillis = Math.min(deadlineMillis, part.getValue().update(layout, assignment, gate, its, nowMillis));
        }
        lookForNews();
        return deadlineMillis;
    }

    private void lookForNews() {
        hasNews = byPartition.values().stream().anyMatch(Ownership::hasNews);
    }

    private Ownership.@Nullable Change first(Function<Ownership, Ownership.@Nullable Change> changeOf) {
        for (Ownership ownership : byPartition.values()) {
            Ownership.Change change = changeOf.apply(ownership);
            if (change != null) {
                return change;
            }
        }
        return null;
    }
}
