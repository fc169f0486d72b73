package io.entrybuckets.broker.internal.lanes.singly;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.stored.Bequest;
import io.entrybuckets.broker.internal.lanes.stored.StoredKeys;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Slices;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InheritanceTest {
    private static final int SLICE = 3;
    private static final int HASH =
            Slices.ranges(Slices.bit(SLICE)).list().get(0).start();

    /** So far apart that each gap has a block of the parts' map to itself. */
    private static final int STRIDE = 1_000;

    private final Inheritance inheritance = new Inheritance(List.of());

    @Test
    void asManyGapsAsAPartitionCanHaveAreKeptUpToTheLimitAndNoneCountsAsDone() throws Exception {
        int gaps = 300_000;
        Reach reach = new Reach(StoredParts.NONE, hash -> Mark.START, Map::of, inheritance);
        Parts parts = new Parts(StoredParts.NONE, reach, new Delays(true, StoredParts.NONE, 0));
        reach.start(SLICE, Mark.at(at(0)), Mark.at(at(0)));
        for (int gap = 0; gap <= gaps; gap++) {
            parts.add(parts.open(entry(gap * STRIDE, 0)), PartId.WHOLE, null, Slices.bit(SLICE));
        }
        reach.pass(Slices.ALL, at(gaps * STRIDE + 1));
        parts.finish(at(gaps * STRIDE));
        assertThat(parts.isFull()).isTrue();
        assertThat(parts.heldBytes()).isLessThan(160L << 20);

        inheritance.add(parts.bequest(Slices.ALL, slice -> Offset.START));
        String record = new Watermarks(
                        1,
                        List.of(new RingMap.Piece<>(HashRange.ALL, Mark.START)),
                        List.of(),
                        List.of(),
                        StoredKeys.NONE,
                        Ranges.NONE,
                        parts.stored(inheritance.stored()))
                .encode();
        Inheritance loaded = new Inheritance(Watermarks.decode(record).parts().bequests());

        assertThat(record.length()).isLessThan(1 << 20);
        assertThat(IntStream.range(0, gaps).filter(gap -> isDone(loaded, entry(gap * STRIDE, 0))))
                .isEmpty();
        assertThat(IntStream.range(0, gaps)
                        .filter(gap -> isDone(loaded, entry(gap * STRIDE + 1, 0)))
                        .count())
                .isBetween(70_000L, 80_000L);
    }

    @Test
    void oldestBequestIsForgottenAtTheLimit() {
        IntStream.rangeClosed(0, Inheritance.MAX_BEQUESTS).forEach(n -> inheritance.add(doneTo(1_000 - n)));

        assertThat(inheritance.stored()).hasSize(Inheritance.MAX_BEQUESTS);
        assertThat(inheritance.end()).isEqualTo(at(999));
    }

    @Test
    void bequestLastsUntilTheWatermarksHavePassedAllOfIt() {
        inheritance.add(doneTo(10));

        inheritance.cutAt(at(9));
        assertThat(isDone(inheritance, entry(9, 0))).isTrue();
        assertThat(isDone(inheritance, entry(10, 0))).isFalse();

        inheritance.cutAt(at(10));
        assertThat(inheritance.stored()).isEmpty();
    }

    @Test
    void delayedEntryIsNotDoneBecauseItsSliceHasPassedIt() {
        inheritance.add(doneTo(10));

        assertThat(isDone(inheritance, entry(5, 1_800_000_000_000L))).isFalse();
    }

    private static boolean isDone(Inheritance inheritance, LogEntry<?> entry) {
        Inheritance.Done done = inheritance.of(entry);
        return done != null && done.has(0, HASH);
    }

    private static Bequest doneTo(int entry) {
        return new Bequest(Collections.nCopies(Slices.COUNT, at(entry)), List.of(), null);
    }

    private static LogEntry<String> entry(int number, long deliverAtMillis) {
        Traits traits = new Traits(Traits.Form.SINGLE, HASH, false, 0, deliverAtMillis, 0);
        return new LogEntry<>(at(number), new HashRange(HASH, HASH), 1, 1, 1, "", traits);
    }

    private static Offset at(int entry) {
        return Offset.before(1, entry);
    }
}
