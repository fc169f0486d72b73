package io.entrybuckets.controller.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AssignorTest {
    private final Set<Long> members = new TreeSet<>();
    private final Set<Long> finished = new TreeSet<>();
    private Assignor assignor = new Assignor(4);
    private Layout layout = Layouts.flat(1, 4);
    private Target target = Target.EMPTY;

    @Test
    void aLoneMemberGetsEverySegmentWhole() {
        layout = Layouts.flat(2, 4);
        assertThat(growTo(1).of(1)).isEqualTo(Map.of(0L, Ranges.ALL, 1L, Ranges.ALL));
    }

    @Test
    void twoMembersHalveASegment() {
        Group group = growTo(2);
        assertThat(group.of(1, 0)).isEqualTo(Ranges.of(0, 0x7fff));
        assertThat(group.of(2, 0)).isEqualTo(Ranges.of(0x8000, 0xffff));
    }

    @ParameterizedTest
    @CsvSource({"1,4,12", "3,4,36", "2,2,12", "4,1,12", "1,64,100", "16,8,150"})
    void aJoinMovesLittleMoreThanTheNewcomersShare(int segments, int buckets, int size) {
        layout = Layouts.flat(segments, buckets);
        Group before = growTo(1);
        for (int n = 2; n <= size; n++) {
            Group after = growTo(n);
            assertThat(after.of(n)).isNotEmpty();
            assertThat(after.movedSince(before, layout)).as("member %d", n).isLessThanOrEqualTo(1.3 / n);
            before = after;
        }
    }

    @Test
    void aSegmentStaysWholeWhenBreakingAnotherMovesNoMore() {
        layout = Layouts.withBuckets(2, 4, 1);
        growTo(3);
        Group group = growTo(4);
        assertThat(group.ownersOf(0)).isEqualTo(1);
        assertThat(group.ownersOf(1)).isEqualTo(2);
    }

    @Test
    void aFreedSegmentGoesWholeToAMemberWithRoomForIt() {
        layout = Layouts.withBuckets(2, 2, 8);
        Group group = jumpTo(4);
        assertThat(group.ownersOf(0)).isEqualTo(1);
        assertThat(group.ownersOf(1)).isEqualTo(1);
    }

    @Test
    void aLeaversBucketsGoToItsNeighbours() {
        layout = Layouts.flat(1, 12);
        jumpTo(3);
        members.remove(2L);
        Group group = assign();
        assertThat(group.of(1, 0)).isEqualTo(Ranges.of(0, 0x7fff));
        assertThat(group.of(3, 0)).isEqualTo(Ranges.of(0x8000, 0xffff));
    }

    @Test
    void aThousandMembersEachGetOneRangeInAtMostTwoSegments() {
        layout = Layouts.flat(64, 1024);
        Group group = jumpTo(1000);
        group.assertEveryHashHasOneOwner(layout);
        assertThat(group.holdings().values()).allSatisfy(held -> {
            assertThat(held).hasSizeBetween(1, 2);
            assertThat(held.values()).allMatch(ranges -> ranges.list().size() == 1);
        });
    }

    @Test
    void aNewcomerToACutBucketGoesBetweenItsOwners() {
        layout = Layouts.flat(1, 1);
        growTo(2);
        assertThat(growTo(3).of(3, 0)).isEqualTo(Ranges.of(0x5555, 0xaaa9));
    }

    @Test
    void membersBeyondTheCapGetNothingUntilASeatIsFree() {
        assignor = new Assignor(2);
        Group full = growTo(9);
        assertThat(full.of(9)).isEmpty();
        members.remove(3L);
        assertThat(assign().of(9)).isEqualTo(full.of(3));
    }

    @Test
    void cutsHealWhenTheGroupShrinks() {
        growTo(9);
        members.removeAll(Set.of(1L, 2L, 5L, 6L, 7L));
        assertThat(assign().holdings().values().stream().map(held -> held.get(0L)))
                .containsExactlyInAnyOrder(
                        Ranges.of(0, 0x3fff),
                        Ranges.of(0x4000, 0x7fff),
                        Ranges.of(0x8000, 0xbfff),
                        Ranges.of(0xc000, 0xffff));
    }

    @Test
    void noCutFallsBetweenHashesZeroAndOne() {
        assignor = new Assignor(100);
        layout = Layouts.flat(1, 4096);
        assertThat(jumpTo(4096 * 12).holdings().values())
                .noneMatch(held -> Ranges.of(0, 0).equals(held.get(0L)))
                .anyMatch(held -> Ranges.of(0, 1).equals(held.get(0L)));
    }

    @Test
    void aRebucketForFiveMembersMovesNothing() {
        Group before = growTo(5);
        layout = Layouts.rebucket(layout, 0, 8);
        Group after = assign();
        for (long member : members) {
            assertThat(after.of(member)).isEqualTo(Map.of(0L, before.of(member, 0), 1L, before.of(member, 0)));
        }
    }

    @Test
    void afterASplitEveryMemberKeepsSomeOfItsKeys() {
        Group before = growTo(4);
        layout = Layouts.split(layout, 0);
        Group after = assign();
        for (long member : members) {
            assertThat(after.of(member, 0)).isEqualTo(before.of(member, 0));
            assertThat(after.of(member, 1).union(after.of(member, 2)).covers(before.of(member, 0)))
                    .isTrue();
        }
    }

    @Test
    void aFinishedSegmentGoesWholeToItsLargestOwnerAndStaysThere() {
        Group shared = growTo(3);
        long largest = members.stream()
                .filter(member -> shared.of(member, 0).width() == 0x8000)
                .findFirst()
                .orElseThrow();
        layout = Layouts.rebucket(layout, 0, 8);
        finished.add(0L);
        assertThat(assign().of(largest, 0)).isEqualTo(Ranges.ALL);
        assertThat(growTo(8).of(largest, 0)).isEqualTo(Ranges.ALL);
    }

    private Group growTo(int size) {
        while (members.size() < size - 1) {
            jumpTo(members.size() + 1);
        }
        return jumpTo(size);
    }

    private Group jumpTo(int size) {
        LongStream.rangeClosed(1, size).forEach(members::add);
        return assign();
    }

    private Group assign() {
        target = assignor.assign(layout, finished, members, target);
        return new Group(target.rangesOf(members));
    }
}
