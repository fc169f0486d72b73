package io.entrybuckets.controller.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Load;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The coordinator against a fluid model: 64 equal ranges, each with an arrival rate and a backlog. */
class LoadBalancingTest {
    private static final int RANGES = 64;
    private static final int WIDTH = HashRange.ALL.width() / RANGES;

    private final double[] arrivals = new double[RANGES];
    private final double[] backlog = new double[RANGES];
    private final Map<Long, Double> capacities = new TreeMap<>();
    private final Map<Long, Long> lagMillis = new HashMap<>();
    private Harness harness;
    private int moves;

    private void start(boolean balanceByLoad, double traffic, double... capacity) {
        harness = new Harness(
                Layouts.flat(1, 4),
                new CoordinatorSettings(Harness.LEASE, 20, 4, Long.MAX_VALUE, 0, 4, balanceByLoad, 60_000));
        Arrays.fill(arrivals, traffic / RANGES);
        for (long id = 1; id <= capacity.length; id++) {
            capacities.put(id, capacity[(int) id - 1]);
            harness.connect(id);
        }
    }

    private void run(int seconds) {
        for (int second = 0; second < seconds; second++) {
            for (int i = 0; i < RANGES; i++) {
                backlog[i] += arrivals[i];
            }
            Map<Long, Assignment> measuredUnder = Map.copyOf(harness.members);
            Map<Long, Load> loads = new TreeMap<>();
            capacities.keySet().forEach(id -> loads.put(id, work(id)));
            loads.forEach((id, load) -> {
                harness.pass(1_000 / loads.size());
                harness.report(id, measuredUnder.get(id).equals(harness.members.get(id)) ? load : null, null);
                moves += harness.sent.isEmpty() ? 0 : 1;
            });
        }
    }

    private Load work(long id) {
        int[] owned = owned(id);
        double waiting = IntStream.of(owned).mapToDouble(i -> backlog[i]).sum();
        double capacity = capacities.get(id);
        List<Load.Slice> slices = new ArrayList<>();
        for (int i : owned) {
            double done = backlog[i] * Math.min(1, capacity / waiting);
            backlog[i] -= done;
            slices.add(new Load.Slice(0, new HashRange(i * WIDTH, (i + 1) * WIDTH - 1), (float) done));
        }
        long lag = lagMillis.merge(id, 1_000L, (before, more) -> waiting > capacity ? before + more : 0);
        return new Load((float) capacity, (float) Math.min(1, waiting / capacity), lag, slices);
    }

    private int[] owned(long id) {
        return IntStream.range(0, RANGES)
                .filter(i -> harness.members.get(id).rangesOf(0).contains(i * WIDTH + 1))
                .toArray();
    }

    @Test
    void evenGroupUnderSteadyLoadMakesNoMoves() {
        start(true, 3_000, 1_000, 1_000, 1_000, 1_000);
        run(300);
        assertThat(moves).isZero();
    }

    @Test
    void groupInWhichEveryoneLagsMakesNoMoves() {
        start(true, 9_000, 1_000, 1_000, 1_000, 1_000);
        run(60);
        assertThat(moves).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void slowMemberShedsLoadAndThenTheMovesStop(int slow) {
        double[] capacity = {1_000, 1_000, 1_000};
        capacity[slow] = 100;
        start(true, 1_470, capacity);
        run(30);
        assertThat(Arrays.stream(backlog).sum()).isLessThan(1);

        moves = 0;
        run(300);
        assertThat(moves).isZero();
        assertThat(owned(slow + 1)).isNotEmpty();
    }

    @Test
    void operatorsRebalanceUndoesTheMovesAndAnEvictedMembersRangesGoAtOnce() {
        start(true, 1_470, 100, 1_000, 1_000);
        run(30);
        assertThat(harness.members.get(1L).rangesOf(0).width()).isLessThan(0x4000);

        harness.sent.clear();
        harness.coordinator.onRebalance(harness.now);
        assertThat(harness.members.values())
                .allMatch(member -> member.rangesOf(0).width() >= 0x4000);

        harness.sent.clear();
        assertThat(harness.coordinator.onEvict(1, harness.now)).isTrue();
        assertThat(harness.members
                        .get(2L)
                        .rangesOf(0)
                        .union(harness.members.get(3L).rangesOf(0)))
                .isEqualTo(Ranges.ALL);
        assertThat(harness.coordinator.onEvict(1, harness.now)).isFalse();
    }

    @Test
    void switchedOffItLeavesTheLagWhereItIs() {
        start(false, 1_470, 100, 1_000, 1_000);
        run(30);
        assertThat(moves).isZero();
        assertThat(Arrays.stream(backlog).sum()).isGreaterThan(5_000);
    }

    @Test
    void hotRangeEndsUpNearlyAloneAndTheCutsHealOnceItCools() {
        start(true, 1_600, 1_000, 1_000, 1_000, 1_000);
        arrivals[5] = 950;
        run(40);
        long hot = capacities.keySet().stream()
                .filter(id -> IntStream.of(owned(id)).anyMatch(i -> i == 5))
                .findAny()
                .orElseThrow();
        assertThat(owned(hot)).hasSizeLessThanOrEqualTo(3);

        arrivals[5] = arrivals[4];
        run(3 * LoadBalancer.HEAL_AFTER_MILLIS / 1_000);
        capacities
                .keySet()
                .forEach(id -> assertThat(harness.members.get(id).rangesOf(0).list())
                        .singleElement()
                        .extracting(HashRange::width)
                        .isEqualTo(0x4000));
    }

    @Test
    void stuckMemberKeepsOnlyWhatItHoldsAndGetsAShareWhenItIsBack() {
        start(true, 0, 1_000, 1_000);
        Ranges own = harness.members.get(1L).rangesOf(0);
        int start = own.list().get(0).start();
        Ranges held = Ranges.of(start, start + 0x3fff);

        harness.report(1, null, new Stuck(59_999, new TreeMap<>(Map.of(0L, held))));
        assertThat(harness.sent).isEmpty();
        harness.report(1, null, new Stuck(60_000, new TreeMap<>(Map.of(0L, held))));
        assertThat(harness.members.get(1L).rangesOf(0)).isEqualTo(held);
        assertThat(harness.members.get(2L).rangesOf(0)).isEqualTo(Ranges.ALL.minus(held));

        harness.report(1, null, null);
        assertThat(harness.members.get(1L).rangesOf(0).width()).isEqualTo(0x8000);
    }
}
