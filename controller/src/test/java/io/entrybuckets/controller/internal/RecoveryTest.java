package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.Harness.LEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Assignment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecoveryTest {
    private static final Ranges LOW = Ranges.of(0, 0x7fff);
    private static final Ranges HIGH = Ranges.of(0x8000, 0xffff);

    private final Harness h = new Harness(Layouts.flat(1, 4));

    @Test
    void untilAllAreBackAHelloRepeatsWhatTheMemberHas() {
        h.startCoordinator(0, 2);
        h.connectHolding(1, held(new Epoch(0, 1, 5), HIGH, 2));
        assertThat(h.sent)
                .isEqualTo(Map.of(1L, new Assignment(new Epoch(0, 1, 5), new TreeMap<>(Map.of(0L, HIGH)), 2, LEASE)));
        h.connect(9);
        assertThat(h.sent).isEqualTo(Map.of(9L, new Assignment(Epoch.NONE, new TreeMap<>(), 0, LEASE)));
        h.change(Layouts.split(h.layout, 0));
        assertThat(h.sent).isEmpty();

        h.connectHolding(2, held(new Epoch(0, 1, 5), LOW, 2));
        assertThat(h.sent).containsOnlyKeys(1L, 2L, 9L);
        h.group().assertEveryHashHasOneOwner(h.layout);
    }

    @Test
    void aFailoverMovesNothingAndWaitsForNoLeaseWhateverTheHistory() {
        forSeeds(random -> {
            Harness h = new Harness(Layouts.flat(1 + random.nextInt(3), 1 + random.nextInt(4)));
            h.connect(1);
            for (int step = 0; step < 60; step++) {
                long member = random.nextLong(2, 17);
                if (random.nextBoolean()) {
                    h.connect(member);
                } else {
                    h.leave(member);
                }
                if (step % 10 == 9) {
                    Group before = h.group();
                    long term = step;
                    h.startCoordinator(0, term);
                    List<Long> order = new ArrayList<>(h.members.keySet());
                    Collections.shuffle(order, random);
                    for (long returning : order) {
                        h.connect(returning);
                        assertThat(h.group()).isEqualTo(before);
                    }
                    assertThat(h.members.values()).allMatch(a -> a.epoch().term() == term);
                }
            }
        });
    }

    @Test
    void anIdleMemberThatLeftIsNotWaitedFor() {
        h.connect(LongStream.rangeClosed(1, 10).toArray());
        h.leave(9);
        h.startCoordinator(0, 2);
        h.connect(10, 1, 2, 3, 4, 5, 6, 7, 8);
        assertThat(h.members.values()).allMatch(a -> a.epoch().term() == 2);
    }

    @Test
    void aMemberThatNeverReturnsIsWaitedForOneLease() {
        h.connect(1, 2, 3);
        Group before = h.group();
        h.members.remove(3L);
        h.startCoordinator(0, 2);
        h.pass(LEASE - 1);
        h.connect(1, 2);
        h.run(LEASE - 1);
        assertThat(h.members.values()).allMatch(a -> a.epoch().term() == 1);
        h.pass(1);
        h.group().assertEveryHashHasOneOwner(h.layout);
        assertThat(h.group().movedSince(before, h.layout)).isEqualTo(0.25);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConflictGoesToTheHighestEpoch(boolean staleFirst) {
        h.startCoordinator(0, 2);
        h.members.put(1L, held(new Epoch(0, 1, 1), Ranges.ALL, 1));
        h.members.put(2L, held(new Epoch(0, 1, 2), LOW, 2));
        h.connect(staleFirst ? new long[] {1, 2} : new long[] {2, 1});
        assertThat(h.group().of(1, 0)).isEqualTo(HIGH);
        assertThat(h.group().of(2, 0)).isEqualTo(LOW);
    }

    @Test
    void returningMembersWinBackWhatAFreshOneWasGiven() {
        h.connect(3, 2, 1);
        Group before = h.group();
        h.startCoordinator(0, 2);
        h.connect(9);
        assertThat(h.group().of(9, 0)).isEqualTo(Ranges.ALL);
        h.connect(1, 2, 3);
        h.group().assertEveryHashHasOneOwner(h.layout);
        assertThat(h.group().movedSince(before, h.layout)).isEqualTo(0.25);
    }

    @Test
    void aNewAnchorRecoversLikeANewTerm() {
        h.startCoordinator(0, 9);
        h.connect(2, 1);
        h.change(Layouts.prune(Layouts.rebucket(h.layout, 0, 8), 0));
        Group before = h.group();
        h.startCoordinator(1, 1);
        h.connect(1, 2);
        assertThat(h.group()).isEqualTo(before);
        assertThat(h.members.values()).allMatch(a -> a.epoch().equals(new Epoch(1, 1, 1)));
    }

    @Test
    void afterTheFirstLeaseAnOldAssignmentIsJustAJoin() {
        h.startCoordinator(0, 2);
        h.pass(LEASE);
        h.connectHolding(1, held(new Epoch(0, 1, 5), LOW, 2));
        assertThat(h.group().of(1, 0)).isEqualTo(Ranges.ALL);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 40})
    void aCoordinatorWhoseTermStartedOverContinuesAboveItsMembers(long oldTerm) {
        h.startCoordinator(0, oldTerm);
        h.connect(2, 1);
        Group before = h.group();
        h.startCoordinator(0, 1);
        h.connect(1, 2);
        assertThat(h.group()).isEqualTo(before);
        assertThat(h.members.values()).allMatch(a -> a.epoch().term() == oldTerm + 1);
    }

    @Test
    void aMemberThatMetAnotherCoordinatorMeanwhileGetsAUsableAssignment() {
        h.connect(1);
        h.connectHolding(1, held(new Epoch(0, 3, 1), LOW, 2));
        assertThat(h.group().of(1, 0)).isEqualTo(Ranges.ALL);
    }

    @Test
    void nothingIsSetAsideForAMemberOfALaterAnchor() {
        h.connect(1, 2);
        h.connectHolding(2, held(new Epoch(1, 1, 1), LOW, 2));
        assertThat(h.sent.get(2L).epoch()).isEqualTo(new Epoch(1, 1, 1));
        assertThat(h.group().of(1, 0)).isEqualTo(Ranges.ALL);
    }

    @Test
    void anEpochThatCannotBeFollowedIsRefused() {
        h.connectHolding(1, held(new Epoch(0, Long.MAX_VALUE, 1), LOW, 2));
        assertThat(h.refused.get(1L).reason()).contains("subscribe again");
        h.connect(2);
        assertThat(h.members.get(2L).epoch()).isEqualTo(new Epoch(0, 1, 1));
    }

    @Test
    void nonsenseInReportsCostsAtMostTwoLeases() {
        long[] numbers = {Long.MIN_VALUE, -1, 0, 1, 2, 3, 1L << 40};
        int[] sizes = {Integer.MIN_VALUE, 0, 1, 3, Integer.MAX_VALUE};
        forSeeds(random -> {
            Harness h = new Harness(Layouts.split(Layouts.flat(2, 4), 0));
            h.startCoordinator(0, 2);
            for (int report = 0; report < 12; report++) {
                TreeMap<Long, Ranges> segments = new TreeMap<>();
                for (int i = random.nextInt(5); i > 0; i--) {
                    int start = random.nextInt(Layouts.RING);
                    segments.put(numbers[random.nextInt(7)], Ranges.of(start, random.nextInt(start, Layouts.RING)));
                }
                Epoch epoch = new Epoch(-random.nextInt(2), numbers[random.nextInt(7)], numbers[random.nextInt(7)]);
                h.connectHolding(report + 1L, new Assignment(epoch, segments, sizes[random.nextInt(5)], -1));
                assertThat(h.sent).containsKey(report + 1L);
                h.run(random.nextInt(700));
            }
            h.run(2 * LEASE);
            h.group().assertEveryHashHasOneOwner(h.layout);
        });
    }

    private static void forSeeds(Consumer<Random> scenario) {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(new Random(seed).nextLong());
            assertThatCode(() -> scenario.accept(random)).as("seed %d", seed).doesNotThrowAnyException();
        }
    }

    private static Assignment held(Epoch epoch, Ranges ranges, int groupSize) {
        return new Assignment(epoch, new TreeMap<>(Map.of(0L, ranges)), groupSize, 0);
    }
}
