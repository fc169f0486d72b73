package io.entrybuckets.proto.internal;

import io.entrybuckets.proto.EntryBucketSplits;
import io.entrybuckets.proto.HashRange;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * A topic's segments at one moment: the active ones, and the sealed ones that Pulsar has not pruned yet.
 *
 * @param epoch rises with every change. It is Pulsar's own for a scalable topic, and below all of those for a classic one
 * @param partitions the segments with ids below this are partitions of a classic topic. Which keys go to which is the
 *     producers' affair, so any key may be in any of them
 */
public record Layout(long epoch, SortedMap<Long, Segment> segments, long partitions) {
    /** What a partition is shared out by, as a new scalable topic is. Finer buckets of equal width fit inside. */
    public static final List<HashRange> CLASSIC_BUCKETS = EntryBucketSplits.ranges(List.of(0x4000, 0x8000, 0xc000));
    /**
     * One log of the topic.
     *
     * @param keys its share of the high 16 bits of the key hash
     * @param parents the segments that held its keys before it; their ids are lower
     * @param buckets the ranges of the low 16 bits that producers batch by, in ring order
     */
    public record Segment(long id, HashRange keys, boolean sealed, List<Long> parents, List<HashRange> buckets) {
        public HashRange bucketAt(int hash) {
            int found = Collections.binarySearch(
                    buckets, new HashRange(hash, hash), Comparator.comparingInt(HashRange::start));
            return buckets.get(found >= 0 ? found : -found - 2);
        }
    }

    /** Returns the layout of a classic topic, which has one segment if it has no partitions. */
    public static Layout classic(int partitions) {
        List<Segment> segments = LongStream.range(0, Math.max(1, partitions))
                .mapToObj(id -> new Segment(id, HashRange.ALL, false, List.of(), CLASSIC_BUCKETS))
                .toList();
        return of(classicEpoch(partitions), segments, segments.size());
    }

    public static long classicEpoch(int partitions) {
        return Integer.MIN_VALUE + (long) partitions;
    }

    public static Layout of(long epoch, Collection<Segment> segments) {
        return of(epoch, segments, 0);
    }

    public static Layout of(long epoch, Collection<Segment> segments, long partitions) {
        SortedMap<Long, Segment> byId = new TreeMap<>();
        segments.forEach(segment -> byId.put(segment.id(), segment));
        return new Layout(epoch, Collections.unmodifiableSortedMap(byId), partitions);
    }

    /** Returns the segment whose broker runs the coordinator. */
    public long anchor() {
        return segments.firstKey();
    }

    /** Returns a segment's children, theirs, and so on. */
    public Set<Long> descendants(long segmentId) {
        Set<Long> found = new TreeSet<>();
        for (Segment later : segments.tailMap(segmentId + 1).values()) {
            if (later.parents().stream().anyMatch(parent -> parent == segmentId || found.contains(parent))) {
                found.add(later.id());
            }
        }
        return found;
    }

    /** Returns a segment's parents, theirs, and so on. Pruned segments are left out. */
    public SortedSet<Long> ancestors(long segmentId) {
        SortedSet<Long> found = new TreeSet<>();
        Deque<Long> unvisited = new ArrayDeque<>(List.of(segmentId));
        while (!unvisited.isEmpty()) {
            Segment segment = segments.get(unvisited.pop());
            for (long parent : segment == null ? List.<Long>of() : segment.parents()) {
                if (segments.containsKey(parent) && found.add(parent)) {
                    unvisited.push(parent);
                }
            }
        }
        return found;
    }
}
