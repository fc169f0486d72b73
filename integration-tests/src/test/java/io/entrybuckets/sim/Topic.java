package io.entrybuckets.sim;

import io.entrybuckets.proto.EntryBucketSplits;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The topic, scalable or classic: its layout, which changes as Pulsar changes it, and its segments. */
final class Topic {
    private static final int RING = HashRange.MAX_HASH + 1;

    /** By id, the pruned ones too. */
    final List<Segment> segments = new ArrayList<>();

    private final World world;
    private Layout layout = Layout.of(0, List.of());

    Topic(World world) {
        this.world = world;
    }

    void create() {
        if (world.scenario.servesKeyShared() || world.dice.percent(20)) {
            layout = Layout.classic(world.scenario.segments());
            layout.segments().keySet().forEach(id -> segments.add(new Segment(world, segments.size())));
            announce(List.copyOf(layout.segments().values()));
        } else {
            succeed(List.of(), world.scenario.buckets(), equalRanges(world.scenario.segments()));
        }
    }

    /** Returns the segment that a producer sends a key to now. */
    Layout.Segment targetOf(Key key) {
        return isClassic()
                ? layout.segments().get(key.segmentHash % layout.partitions())
                : active().stream()
                        .filter(segment -> segment.keys().contains(key.segmentHash))
                        .findFirst()
                        .orElseThrow();
    }

    boolean isClassic() {
        return layout.segments().lastKey() < layout.partitions();
    }

    /** Makes a classic topic scalable. Every partition is a parent of every new segment. */
    private void migrate() {
        succeed(
                List.copyOf(layout.segments().keySet()),
                world.scenario.buckets(),
                equalRanges(layout.segments().size()));
    }

    Layout layout() {
        return layout;
    }

    Segment segment(long id) {
        return segments.get((int) id);
    }

    List<Segment> unpruned() {
        return layout.segments().keySet().stream().map(this::segment).toList();
    }

    /** Returns the segments that are not sealed, in the order of their keys. */
    List<Layout.Segment> active() {
        return layout.segments().values().stream()
                .filter(segment -> !segment.sealed())
                .sorted(Comparator.comparingInt(segment -> segment.keys().start()))
                .toList();
    }

    void split() {
        if (isClassic()) {
            migrate();
            return;
        }
        Layout.Segment parent = world.dice.pick(active());
        HashRange keys = parent.keys();
        int middle = (keys.start() + keys.end()) / 2;
        succeed(
                List.of(parent.id()),
                Math.max(1, parent.buckets().size() / 2),
                List.of(new HashRange(keys.start(), middle), new HashRange(middle + 1, keys.end())));
    }

    /** Needs two active segments. */
    void merge() {
        if (isClassic()) {
            migrate();
            return;
        }
        List<Layout.Segment> active = active();
        int first = world.dice.between(0, active.size() - 2);
        Layout.Segment left = active.get(first);
        Layout.Segment right = active.get(first + 1);
        succeed(
                List.of(left.id(), right.id()),
                left.buckets().size() + right.buckets().size(),
                List.of(new HashRange(left.keys().start(), right.keys().end())));
    }

    void rebucket(long id, int buckets) {
        if (!segment(id).sealed && !isClassic()) {
            succeed(List.of(id), buckets, List.of(layout.segments().get(id).keys()));
        }
    }

    /** Drops a sealed segment that has no backlog and no parent left, and deletes its log a little later. */
    void prune() {
        List<Segment> prunable = unpruned().stream()
                .filter(s -> s.sealed && s.isDrained() && layout.ancestors(s.id).isEmpty())
                .filter(s -> world.sabotage == Sabotage.NO_RETENTION
                        || !s.owner.occupancy.isRetained(s.owner.broker.nowMillis()))
                .toList();
        world.dice.withOneOf(prunable, pruned -> {
            announce(layout.segments().values().stream()
                    .filter(segment -> segment.id() != pruned.id)
                    .toList());
            world.scheduler.after(world.storageMillis(), () -> {
                pruned.deleted = true;
                pruned.owner.close(() -> {});
            });
        });
    }

    private void succeed(List<Long> parents, int buckets, List<HashRange> children) {
        List<Layout.Segment> next = new ArrayList<>();
        for (Layout.Segment s : layout.segments().values()) {
            boolean sealed = s.sealed() || parents.contains(s.id());
            next.add(new Layout.Segment(s.id(), s.keys(), sealed, s.parents(), s.buckets()));
        }
        parents.forEach(id -> segment(id).seal());
        for (HashRange keys : children) {
            next.add(new Layout.Segment(segments.size(), keys, false, parents, equalRanges(buckets)));
            segments.add(new Segment(world, segments.size()));
        }
        announce(next);
    }

    private void announce(List<Layout.Segment> next) {
        layout = Layout.of(layout.epoch() + 1, next, layout.partitions());
        world.trace(() -> "LAYOUT " + layout);
        segments.forEach(segment -> segment.owner.onLayoutChanged());
        for (Member member : world.members) {
            if (!world.fails()) {
                member.refreshLayout();
            }
        }
    }

    private static List<HashRange> equalRanges(int count) {
        return EntryBucketSplits.ranges(
                IntStream.range(1, count).mapToObj(i -> i * RING / count).toList());
    }
}
