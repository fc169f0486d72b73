package io.entrybuckets.proto.internal;

import io.entrybuckets.proto.HashRange;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A topic's segments at one moment: the active ones, and the sealed ones that Pulsar has not pruned yet.
 *
 * @param epoch Pulsar's layout epoch, which rises with every change
 */
public record Layout(long epoch, SortedMap<Long, Segment> segments) {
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

    public static Layout of(long epoch, Collection<Segment> segments) {
        SortedMap<Long, Segment> byId = new TreeMap<>();
        segments.forEach(segment -> byId.put(segment.id(), segment));
        return new Layout(epoch, Collections.unmodifiableSortedMap(byId));
    }

    /** Returns the segment whose broker runs the coordinator. */
    public long anchor() {
        return segments.firstKey();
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
