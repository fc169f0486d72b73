package io.entrybuckets.controller.internal;

import static io.entrybuckets.controller.internal.Harness.LEASE;
import static io.entrybuckets.controller.internal.Harness.MAX_MEMBERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.Assignment;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SubscriptionCoordinatorTest {
    private final Harness h = new Harness(Layouts.flat(1, 4));

    @Test
    void aFreshGroupIsAssignedWithNoWait() {
        h.startCoordinator(0, 7);
        h.connect(1);
        assertThat(h.sent)
                .isEqualTo(Map.of(
                        1L, new Assignment(new Epoch(0, 7, 1), new TreeMap<>(Map.of(0L, Ranges.ALL)), 1, LEASE)));
    }

    @Test
    void onlyGainersAndLosersHearOfAChangeAllUnderOneEpoch() {
        h.connect(1, 2, 3);
        Group before = h.group();
        h.connect(4);
        assertThat(h.sent).hasSize(2).allSatisfy((id, assignment) -> {
            assertThat(assignment.segments()).isNotEqualTo(before.of(id));
            assertThat(assignment.epoch()).isEqualTo(new Epoch(0, 1, 4));
            assertThat(assignment.groupSize()).isEqualTo(4);
        });
        h.group().assertEveryHashHasOneOwner(h.layout);
    }

    @Test
    void aHeartbeatGetsNoAnswerEvenIfItIsBehind() {
        h.connect(1);
        Assignment first = h.members.get(1L);
        h.connect(2);
        h.members.put(1L, first);
        h.heartbeat(1);
        assertThat(h.sent).isEmpty();
    }

    @Test
    void aNewConnectionGetsTheAssignmentThatTheOldOneLost() {
        h.connect(1);
        Assignment first = h.members.get(1L);
        h.connect(2);
        Assignment lost = h.sent.get(1L);
        h.connectHolding(1, first);
        assertThat(h.sent).isEqualTo(Map.of(1L, lost));
    }

    @Test
    void aMemberWithNothingToDoStillGetsItsHello() {
        h.connect(LongStream.rangeClosed(1, 9).toArray());
        assertThat(h.sent).containsOnlyKeys(9L);
        assertThat(h.sent.get(9L).segments()).isEmpty();
    }

    @Test
    void aLeaversRangesAreReassignedAtOnce() {
        h.connect(1, 2);
        h.leave(1);
        assertThat(h.group().of(2, 0)).isEqualTo(Ranges.ALL);
        h.leave(1);
        assertThat(h.sent).isEmpty();
        h.leave(2);
        assertThat(h.coordinator.nextDeadlineMillis()).isEqualTo(Time.NEVER);
    }

    @Test
    void aMemberSilentForOneLeaseIsDroppedAndRejoinsWhenItThaws() {
        h.connect(1, 2);
        h.pass(LEASE - 1);
        h.heartbeat(1);
        assertThat(h.dropped).isEmpty();
        h.pass(1);
        assertThat(h.dropped).containsExactly(2L);
        assertThat(h.group().of(1, 0)).isEqualTo(Ranges.ALL);
        h.heartbeat(2);
        assertThat(h.sent).containsOnlyKeys(1L, 2L);
        h.group().assertEveryHashHasOneOwner(h.layout);
    }

    @Test
    void aFullGroupRefusesNewcomersButNotItsOwnMembers() {
        h.connect(LongStream.rangeClosed(1, MAX_MEMBERS + 1).toArray());
        assertThat(h.sent).isEmpty();
        assertThat(h.refused.get(MAX_MEMBERS + 1L).reason()).contains("entryBucketsMaxMembers");
        h.connect(1);
        assertThat(h.refused).hasSize(1);
        assertThat(h.sent).containsOnlyKeys(1L);
    }

    @Test
    void childrenAreAssignedAtOnceAndPrunedSegmentsTakenBack() {
        h.connect(1, 2);
        h.change(Layouts.split(h.layout, 0));
        h.group().assertEveryHashHasOneOwner(h.layout);
        h.change(Layouts.prune(h.layout, 0));
        h.group().assertEveryHashHasOneOwner(h.layout);
    }

    @Test
    void aLayoutThatIsNotNewerIsIgnored() {
        h.connect(1);
        h.change(Layout.of(h.layout.epoch(), Layouts.flat(2, 4).segments().values()));
        assertThat(h.sent).isEmpty();
    }

    @Test
    void aSegmentIsFinishedOnlyWhileNobodySaysOtherwise() {
        h.connect(1, 2);
        h.change(Layouts.split(h.layout, 0));
        h.report(2, false, Set.of(), Set.of(0L));
        h.report(1, false, Set.of(0L), Set.of());
        assertThat(h.group().ownersOf(0)).isEqualTo(2);

        h.heartbeat(2);
        assertThat(h.group().ownersOf(0)).isEqualTo(1);
        h.heartbeat(1);
        assertThat(h.group().ownersOf(0)).as("when nobody mentions it").isEqualTo(1);

        h.report(1, false, Set.of(), Set.of(0L));
        assertThat(h.group().ownersOf(0)).as("after a seek").isEqualTo(2);
    }

    @Test
    void aLeaverTakesItsObjectionAlong() {
        h.connect(1, 2, 3);
        h.change(Layouts.split(h.layout, 0));
        h.report(3, false, Set.of(), Set.of(0L));
        h.report(1, false, Set.of(0L), Set.of());
        h.leave(3);
        assertThat(h.group().ownersOf(0)).isEqualTo(1);
    }

    @Test
    void aSegmentIsNotFinishedBeforeTheLayoutSealsIt() {
        h.connect(1, 2);
        h.report(1, false, Set.of(0L, 99L), Set.of());
        assertThat(h.sent).isEmpty();
        h.change(Layouts.split(h.layout, 0));
        assertThat(h.group().ownersOf(0)).isEqualTo(1);
    }

    @Test
    void aBadSettingIsNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CoordinatorSettings(0, 1, 1, 0, 0, 1, true, 60_000))
                .withMessage("leaseMillis must be at least 1, but is 0");
    }
}
