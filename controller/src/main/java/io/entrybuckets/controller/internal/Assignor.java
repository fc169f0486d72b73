package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Layout.Segment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The assignment policy: a pure function from the layout, the members and the previous target to the next target.
 *
 * <p>A child cannot be read before its parents, so each <em>generation</em> of unfinished segments is balanced on its
 * own: every member has work now, and will have when the gates open. A generation is shared out in the largest unit
 * that gives everyone some: {@link WholeSegments}, {@link BucketSubsets} or {@link BucketCuts}.
 */
public final class Assignor {
    private final int maxOwnersPerBucket;

    public Assignor(int maxOwnersPerBucket) {
        if (maxOwnersPerBucket < 1) {
            throw new IllegalArgumentException("maxOwnersPerBucket must be at least 1, but is " + maxOwnersPerBucket);
        }
        this.maxOwnersPerBucket = maxOwnersPerBucket;
    }

    /**
     * Returns a balanced target that stays close to the previous one.
     *
     * @param finished the sealed segments with no backlog left
     */
    public Target assign(Layout layout, Set<Long> finished, Set<Long> memberIds, Target previous) {
        if (memberIds.isEmpty()) {
            return Target.EMPTY;
        }
        Target before = previous.forMembers(memberIds);
        SortedMap<Long, RingOwners> next = new TreeMap<>();
        for (Segment segment : layout.segments().values()) {
            if (finished.contains(segment.id())) {
                next.put(segment.id(), keeper(segment, before));
            }
        }
        for (List<Segment> generation : generations(layout, finished)) {
            List<RingOwners> starts = generation.stream()
                    .map(segment -> startingPoint(segment, before, next))
                    .toList();
            List<RingOwners> balanced = balance(generation, starts, before.memberCount());
            for (int i = 0; i < generation.size(); i++) {
                next.put(generation.get(i).id(), balanced.get(i));
            }
        }
        return before.withSegments(next);
    }

    private List<RingOwners> balance(List<Segment> segments, List<RingOwners> before, int members) {
        if (members <= segments.size()) {
            return WholeSegments.balance(segments, before, members);
        }
        int buckets = segments.stream().mapToInt(s -> s.buckets().size()).sum();
        return members <= buckets
                ? BucketSubsets.balance(segments, before, members)
                : BucketCuts.balance(segments, before, members, maxOwnersPerBucket);
    }

    /** A finished segment weighs nothing, but somebody must watch it, or a seek back into it would go unnoticed. */
    private static RingOwners keeper(Segment segment, Target before) {
        return RingOwners.whole(WholeSegments.holdings(0, segment, before.ownersOf(segment.id())).stream()
                .min(WholeSegments.LARGEST_FIRST)
                .map(WholeSegments.Holding::member)
                .orElse(Math.floorMod(segment.id(), before.memberCount())));
    }

    /** A new child starts as its parent is owned, so that keys stay put. After a merge, the first parent decides. */
    private static RingOwners startingPoint(Segment segment, Target before, Map<Long, RingOwners> next) {
        if (before.has(segment.id())) {
            return before.ownersOf(segment.id());
        }
        for (long parent : segment.parents()) {
            RingOwners owners = before.has(parent) ? before.ownersOf(parent) : next.get(parent);
            if (owners != null) {
                return owners;
            }
        }
        return RingOwners.NONE;
    }

    /** Groups the unfinished segments by the longest chain of unfinished ancestors that each waits for. */
    private static List<List<Segment>> generations(Layout layout, Set<Long> finished) {
        List<List<Segment>> generations = new ArrayList<>();
        Map<Long, Integer> generationOfChildren = new HashMap<>();
        // Parents have lower ids, so they come first.
        for (Segment segment : layout.segments().values()) {
            int generation = 0;
            for (long parent : segment.parents()) {
                generation = Math.max(generation, generationOfChildren.getOrDefault(parent, 0));
            }
            if (finished.contains(segment.id())) {
                generationOfChildren.put(segment.id(), generation);
                continue;
            }
            generationOfChildren.put(segment.id(), generation + 1);
            if (generation == generations.size()) {
                generations.add(new ArrayList<>());
            }
            generations.get(generation).add(segment);
        }
        return generations;
    }
}
