package io.entrybuckets.client.internal.member.claims;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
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
    private final SortedMap<Long, Ownership> withNews = new TreeMap<>();

    public Ownership.@Nullable Change next(long nowMillis) {
        return withNews.isEmpty() ? null : first(withNews, ownership -> ownership.next(nowMillis));
    }

    public Ownership.@Nullable Change last(boolean graceful, long nowMillis) {
        return first(byPartition, ownership -> ownership.last(graceful, nowMillis));
    }

    public void onTold(Ownership.Change change) {
        requireNonNull(byPartition.get(change.partition())).onTold(change);
        lookForNews(change.partition());
    }

    /** Updates every partition. See {@link Ownership#update}. */
    public long update(Layout layout, Assignment assignment, Gate gate, List<Claims> segments, long nowMillis) {
        Map<Long, Map<Long, Claims>> grouped = new TreeMap<>();
        byPartition.keySet().forEach(partition -> grouped.put(partition, new TreeMap<>()));
        for (Claims claims : segments) {
            long partition = claims.segmentId < layout.partitions() ? claims.segmentId : Ownership.NO_PARTITION;
            grouped.computeIfAbsent(partition, first -> new TreeMap<>()).put(claims.segmentId, claims);
        }
        long deadlineMillis = Time.NEVER;
        for (Map.Entry<Long, Map<Long, Claims>> part : grouped.entrySet()) {
            deadlineMillis = Math.min(
                    deadlineMillis, update(part.getKey(), layout, assignment, gate, part.getValue(), nowMillis));
        }
        return deadlineMillis;
    }

    /** Updates one partition, given the claims in its segments. */
    public long update(
            long partition, Layout layout, Assignment assignment, Gate gate, Map<Long, Claims> its, long nowMillis) {
        long deadlineMillis =
                byPartition.computeIfAbsent(partition, Ownership::new).update(layout, assignment, gate, its, nowMillis);
        lookForNews(partition);
        return deadlineMillis;
    }

    private void lookForNews(long partition) {
        Ownership ownership = requireNonNull(byPartition.get(partition));
        if (ownership.hasNews()) {
            withNews.put(partition, ownership);
        } else {
            withNews.remove(partition);
        }
    }

    private static Ownership.@Nullable Change first(
            Map<Long, Ownership> among, Function<Ownership, Ownership.@Nullable Change> changeOf) {
        for (Ownership ownership : among.values()) {
            Ownership.Change change = changeOf.apply(ownership);
            if (change != null) {
                return change;
            }
        }
        return null;
    }
}
