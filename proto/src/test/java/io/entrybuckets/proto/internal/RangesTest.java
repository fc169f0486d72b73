package io.entrybuckets.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.Seeds;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Compares {@link Ranges} with a set of 65,536 bits. */
class RangesTest {
    @Test
    void rangesInAnyOrderBecomeTheFewestOrderedOnes() {
        Seeds.forEach(1_000, random -> {
            List<HashRange> given = Seeds.rangeList(random);
            assertSame(Ranges.of(given), bits(given));
        });
    }

    @Test
    void unionHoldsWhatEitherHolds() {
        assertAgree(Ranges::union, BitSet::or);
    }

    @Test
    void intersectHoldsWhatBothHold() {
        assertAgree(Ranges::intersect, BitSet::and);
    }

    @Test
    void minusHoldsWhatOnlyTheFirstHolds() {
        assertAgree(Ranges::minus, BitSet::andNot);
    }

    @Test
    void queriesAreExactAtEveryEdge() {
        Seeds.forEach(5_000, random -> {
            Ranges ranges = Seeds.ranges(random);
            BitSet model = bits(ranges.list());
            HashRange probe = Seeds.range(random);
            int inside = model.get(probe.start(), probe.end() + 1).cardinality();
            assertThat(ranges.contains(probe.end())).isEqualTo(model.get(probe.end()));
            assertThat(ranges.overlaps(probe.start(), probe.end())).isEqualTo(inside > 0);
            assertThat(ranges.covers(probe.start(), probe.end())).isEqualTo(inside == probe.width());
            assertThat(ranges.covers(Ranges.of(probe))).isEqualTo(inside == probe.width());
        });
    }

    private static void assertAgree(BinaryOperator<Ranges> operation, BiConsumer<BitSet, BitSet> onModel) {
        Seeds.forEach(1_000, random -> {
            Ranges left = Seeds.ranges(random);
            Ranges right = Seeds.ranges(random);
            BitSet model = bits(left.list());
            onModel.accept(model, bits(right.list()));
            assertSame(operation.apply(left, right), model);
        });
    }

    private static void assertSame(Ranges actual, BitSet model) {
        List<HashRange> expected = new ArrayList<>();
        for (int start = model.nextSetBit(0); start >= 0; start = model.nextSetBit(model.nextClearBit(start))) {
            expected.add(new HashRange(start, model.nextClearBit(start) - 1));
        }
        assertThat(actual.list()).isEqualTo(expected);
        assertThat(actual).isEqualTo(Ranges.of(expected)).hasSameHashCodeAs(Ranges.of(expected));
        assertThat(actual.width()).isEqualTo(model.cardinality());
        assertThat(actual.isEmpty()).isEqualTo(model.isEmpty());
        assertThat(actual.isAll()).isEqualTo(model.cardinality() == 0x10000);
    }

    private static BitSet bits(List<HashRange> ranges) {
        BitSet bits = new BitSet();
        ranges.forEach(range -> bits.set(range.start(), range.end() + 1));
        return bits;
    }

    @Test
    void rangesAroundHashesLeaveOutTheWidestGaps() {
        assertThat(Ranges.around(IntStream.of(9, 1, 2, 65_535, 500), 4).list())
                .containsExactly(
                        new HashRange(1, 2),
                        new HashRange(9, 9),
                        new HashRange(500, 500),
                        new HashRange(65_535, 65_535));
        assertThat(Ranges.around(IntStream.of(9, 1, 2, 65_535, 500), 2).list())
                .containsExactly(new HashRange(1, 500), new HashRange(65_535, 65_535));
        assertThat(Ranges.around(IntStream.empty(), 1)).isEqualTo(Ranges.NONE);
    }
}
