package io.entrybuckets.controller.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Layout.Segment;
import io.entrybuckets.proto.internal.Ranges;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Checks each promise after every step of seeded histories of joins, leaves and layout changes. */
class AssignorPropertiesTest {
    private static final int SEEDS = 120;
    private static final int STEPS = 40;

    @Test
    void everyHashHasExactlyOneOwner() {
        afterEveryStep(history -> history.group.assertEveryHashHasOneOwner(history.layout));
    }

    @Test
    void everyGenerationIsBalanced() {
        afterEveryStep(history -> {
            for (List<Segment> generation : history.generations()) {
                if (history.members.size() > bucketCount(generation)) {
                    assertEvenCuts(history, generation);
                } else {
                    List<List<Unit>> held = history.members.stream()
                            .map(member -> held(history.group, member, units(history, generation)))
                            .toList();
                    assertThat(held.stream().mapToInt(List::size).sum())
                            .isEqualTo(units(history, generation).size());
                    assertWithinOne(held.stream().map(List::size).toList());
                }
            }
        });
    }

    @Test
    void aFinishedSegmentHasOneOwnerWhoKeepsIt() {
        afterEveryStep(history -> history.finished.forEach(segment -> {
            assertThat(history.group.ownersOf(segment)).isEqualTo(1);
            for (long member : history.members) {
                if (history.groupBefore.of(member, segment).isAll()) {
                    assertThat(history.group.of(member, segment)).isEqualTo(Ranges.ALL);
                }
            }
        }));
    }

    @Test
    void theOrderInWhichMembersAreListedDoesNotMatter() {
        afterEveryStep(history -> {
            List<Long> shuffled = new ArrayList<>(history.members);
            Collections.shuffle(shuffled, new Random(shuffled.size()));
            Target again = new Assignor(history.cap)
                    .assign(history.layout, history.finished, new LinkedHashSet<>(shuffled), history.targetBefore);
            assertThat(again.rangesOf(shuffled)).isEqualTo(history.group.holdings());
        });
    }

    @Test
    void withoutAChangeNothingMoves() {
        afterEveryStep(history -> {
            Target again =
                    new Assignor(history.cap).assign(history.layout, history.finished, history.members, history.target);
            assertThat(again.rangesOf(history.members)).isEqualTo(history.group.holdings());
        });
    }

    @Test
    void changedSinceNamesExactlyTheGainersAndLosers() {
        afterEveryStep(history -> {
            var before = history.targetBefore.rangesOf(history.members);
            assertThat(history.target.changedSince(history.targetBefore))
                    .containsExactlyElementsOf(history.members.stream()
                            .filter(member -> !history.group.of(member).equals(before.get(member)))
                            .toList());
        });
    }

    @Test
    void noBalancedTargetKeepsMoreSegmentsOrBucketsInPlace() {
        afterEveryStep(history -> {
            for (List<Segment> generation : history.generations()) {
                List<Unit> units = units(history, generation);
                int share = units.size() / history.members.size();
                int kept = 0;
                int keepable = 0;
                int aboveShare = 0;
                for (long member : history.members) {
                    List<Unit> had = held(history.groupBefore, member, units);
                    kept += held(history.group, member, had).size();
                    keepable += Math.min(had.size(), share);
                    aboveShare += had.size() > share ? 1 : 0;
                }
                boolean uncut = share > 0 && units.stream().noneMatch(unit -> unit.wasNewOrShared(history));
                if (uncut) {
                    assertThat(kept).isEqualTo(keepable + Math.min(aboveShare, units.size() % history.members.size()));
                }
            }
        });
    }

    private static void assertEvenCuts(History history, List<Segment> generation) {
        List<Integer> ownerCounts = new ArrayList<>();
        List<Long> seated = new ArrayList<>();
        for (Unit bucket : units(history, generation)) {
            List<Integer> widths = new ArrayList<>();
            for (long member : history.members) {
                Ranges slice = history.group.of(member, bucket.segment()).intersect(Ranges.of(bucket.range()));
                if (!slice.isEmpty()) {
                    assertThat(slice.list().size()).isEqualTo(1);
                    widths.add(slice.width());
                    seated.add(member);
                }
            }
            assertWithinOne(widths);
            ownerCounts.add(widths.size());
        }
        assertWithinOne(ownerCounts);
        assertThat(seated)
                .doesNotHaveDuplicates()
                .hasSize(Math.min(history.members.size(), history.cap * bucketCount(generation)));
    }

    private static void assertWithinOne(List<Integer> counts) {
        assertThat(Collections.max(counts) - Collections.min(counts))
                .as("spread of %s", counts)
                .isLessThanOrEqualTo(1);
    }

    /** A whole segment, or one bucket. */
    private record Unit(long segment, HashRange range) {
        boolean wasNewOrShared(History history) {
            return history.groupBefore.holdings().keySet().stream()
                    .allMatch(member -> !isHeld(history.groupBefore, member));
        }

        boolean isHeld(Group group, long member) {
            return group.of(member, segment).covers(range.start(), range.end());
        }
    }

    private static List<Unit> units(History history, List<Segment> generation) {
        boolean whole = history.members.size() <= generation.size();
        return generation.stream()
                .flatMap(s ->
                        (whole ? List.of(HashRange.ALL) : s.buckets()).stream().map(r -> new Unit(s.id(), r)))
                .toList();
    }

    private static List<Unit> held(Group group, long member, List<Unit> units) {
        return units.stream().filter(unit -> unit.isHeld(group, member)).toList();
    }

    private static int bucketCount(List<Segment> segments) {
        return segments.stream().mapToInt(s -> s.buckets().size()).sum();
    }

    private static void afterEveryStep(Consumer<History> check) {
        for (int seed = 0; seed < SEEDS; seed++) {
            History history = new History(seed);
            for (int step = 0; step < STEPS; step++) {
                try {
                    history.step();
                    check.accept(history);
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError("seed " + seed + ", step " + step + ": " + e, e);
                }
            }
        }
    }

    private static final class History {
        final Random random;
        final int cap;
        final Set<Long> members = new TreeSet<>();
        final Set<Long> finished = new TreeSet<>();
        Layout layout;
        Target target = Target.EMPTY;
        Target targetBefore;
        Group group = new Group(Map.of());
        Group groupBefore;

        History(int seed) {
            random = new Random(new Random(seed).nextLong());
            cap = 1 + random.nextInt(5);
            layout = Layouts.withBuckets(IntStream.range(0, 1 + random.nextInt(6))
                    .map(i -> 1 + random.nextInt(8))
                    .toArray());
            members.add(random.nextLong());
        }

        void step() {
            int times = random.nextInt(4) == 0 ? 1 + random.nextInt(10) : 1;
            switch (random.nextInt(5)) {
                case 0, 1 -> random.longs(times).forEach(members::add);
                case 2, 3 ->
                    IntStream.range(0, Math.min(times, members.size() - 1)).forEach(i -> members.remove(pick(members)));
                default -> changeLayout();
            }
            targetBefore = target;
            groupBefore = group;
            target = new Assignor(cap).assign(layout, finished, members, target);
            group = new Group(target.rangesOf(members));
        }

        private void changeLayout() {
            List<Segment> active = layout.segments().values().stream()
                    .filter(s -> !s.sealed())
                    .sorted(Comparator.comparingInt(s -> s.keys().start()))
                    .toList();
            int at = random.nextInt(active.size());
            Segment any = pick(layout.segments().values());
            if (any.sealed()) {
                if (!finished.remove(any.id())) {
                    finished.add(any.id());
                } else if (random.nextBoolean()) {
                    layout = Layouts.prune(layout, any.id());
                }
            } else if (at > 0 && random.nextBoolean()) {
                layout = Layouts.merge(
                        layout, active.get(at - 1).id(), active.get(at).id());
            } else if (any.keys().width() > 1 && random.nextBoolean()) {
                layout = Layouts.split(layout, any.id());
            } else {
                layout = Layouts.rebucket(layout, any.id(), 1 << random.nextInt(5));
            }
        }

        /** Peels off, again and again, the unfinished segments that have no unfinished ancestor left. */
        List<List<Segment>> generations() {
            Set<Long> left = layout.segments().keySet().stream()
                    .filter(id -> !finished.contains(id))
                    .collect(Collectors.toCollection(TreeSet::new));
            List<List<Segment>> generations = new ArrayList<>();
            while (!left.isEmpty()) {
                List<Segment> ready = left.stream()
                        .filter(id -> Collections.disjoint(layout.ancestors(id), left))
                        .map(id -> layout.segments().get(id))
                        .toList();
                ready.forEach(segment -> left.remove(segment.id()));
                generations.add(ready);
            }
            return generations;
        }

        private <T> T pick(Collection<T> from) {
            return List.copyOf(from).get(random.nextInt(from.size()));
        }
    }
}
