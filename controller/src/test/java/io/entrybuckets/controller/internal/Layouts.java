package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.EntryBucketSplits;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Layout.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Builds layouts, and changes them as Pulsar does. */
final class Layouts {
    static final int RING = HashRange.MAX_HASH + 1;

    private Layouts() {}

    static Layout flat(int segments, int bucketsEach) {
        return withBuckets(IntStream.range(0, segments).map(i -> bucketsEach).toArray());
    }

    /** Returns active segments of equal key width, with these bucket counts. */
    static Layout withBuckets(int... counts) {
        List<HashRange> keys = equalRanges(counts.length);
        return Layout.of(
                1,
                IntStream.range(0, counts.length)
                        .mapToObj(i -> new Segment(i, keys.get(i), false, List.of(), equalRanges(counts[i])))
                        .toList());
    }

    static Layout split(Layout layout, long id) {
        Segment parent = layout.segments().get(id);
        int middle = (parent.keys().start() + parent.keys().end()) / 2;
        return succeed(
                layout,
                List.of(id),
                Math.max(1, parent.buckets().size() / 2),
                new HashRange(parent.keys().start(), middle),
                new HashRange(middle + 1, parent.keys().end()));
    }

    static Layout merge(Layout layout, long leftId, long rightId) {
        Segment left = layout.segments().get(leftId);
        Segment right = layout.segments().get(rightId);
        return succeed(
                layout,
                List.of(leftId, rightId),
                left.buckets().size() + right.buckets().size(),
                new HashRange(left.keys().start(), right.keys().end()));
    }

    static Layout rebucket(Layout layout, long id, int buckets) {
        return succeed(layout, List.of(id), buckets, layout.segments().get(id).keys());
    }

    static Layout prune(Layout layout, long id) {
        return Layout.of(
                layout.epoch() + 1,
                layout.segments().values().stream().filter(s -> s.id() != id).toList());
    }

    private static Layout succeed(Layout layout, List<Long> parents, int buckets, HashRange... children) {
        List<Segment> segments = new ArrayList<>();
        for (Segment s : layout.segments().values()) {
            segments.add(
                    new Segment(s.id(), s.keys(), s.sealed() || parents.contains(s.id()), s.parents(), s.buckets()));
        }
        long id = layout.segments().lastKey();
        for (HashRange keys : children) {
            segments.add(new Segment(++id, keys, false, parents, equalRanges(buckets)));
        }
        return Layout.of(layout.epoch() + 1, segments);
    }

    private static List<HashRange> equalRanges(int count) {
        return EntryBucketSplits.ranges(IntStream.range(1, count)
                .mapToObj(i -> (int) ((long) i * RING / count))
                .toList());
    }
}
