package io.entrybuckets.client.internal.member;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.EntryBucketSplits;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.Load;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadMeterTest {
    private static final Layout LAYOUT = Layout.of(
            1,
            List.of(new Layout.Segment(0, HashRange.ALL, false, List.of(), EntryBucketSplits.ranges(List.of(0x8000)))));
    private static final Assignment WHOLE =
            new Assignment(new Epoch(0, 1, 1), new TreeMap<>(Map.of(0L, Ranges.ALL)), 1, 5_000);

    private final LoadMeter meter = new LoadMeter();

    private void hand(int hash, long nowMillis) {
        if (meter.onHanded(nowMillis)) {
            meter.sample(0, hash);
        }
    }

    @Test
    void applicationThatWaitsHalfTheTimeHasTwiceItsRateAsCapacityAndNoLag() {
        meter.startPeriod(0);
        for (int now = 0; now < 1_000; now += 10) {
            hand(now + 1, now);
            meter.onWaiting(now + 5);
        }

        Load load = meter.measure(LAYOUT, WHOLE, 0, 500, 1_000);

        assertThat(load.busy()).isEqualTo(0.5f);
        assertThat(load.capacity()).isEqualTo(200f);
        assertThat(load.lagMillis()).isZero();
    }

    @Test
    void applicationThatNeverWaitsButIsCatchingUpLagsOnlyByItsQueue() {
        meter.startPeriod(0);
        for (int now = 0; now < 5_000; now += 10) {
            hand(now + 1, now);
        }

        Load load = meter.measure(LAYOUT, WHOLE, 700, 500, 5_000);

        assertThat(load.busy()).isEqualTo(1f);
        assertThat(load.lagMillis()).isEqualTo(700);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void slicesTileTheRingAddUpToTheRateAndSetAHotHashApart(int seed) {
        Random random = new Random(seed);
        meter.startPeriod(0);
        for (int i = 0; i < 30_000; i++) {
            hand(random.nextInt(3) == 0 ? 12_345 : 1 + random.nextInt(HashRange.MAX_HASH), i / 10);
        }

        Load load = meter.measure(LAYOUT, WHOLE, Long.MAX_VALUE, 500, 3_000);

        assertThat(load.lagMillis()).isEqualTo(3_000);
        assertThat(load.slices().stream()
                        .mapToInt(slice -> slice.range().width())
                        .sum())
                .isEqualTo(HashRange.ALL.width());
        assertThat(load.slices().stream()
                        .mapToDouble(Load.Slice::messagesPerSecond)
                        .sum())
                .isBetween(9_999.0, 10_001.0);
        assertThat(load.slices()).anyMatch(slice -> slice.range().start() == 0x8000);
        assertThat(load.slices())
                .anyMatch(slice ->
                        slice.range().equals(new HashRange(12_345, 12_345)) && slice.messagesPerSecond() > 2_000);
    }

    @Test
    void applicationIsStuckFromWhenMessagesWaitUntilItAsksAgain() {
        assertThat(meter.stuckMillis(false, 1_000)).isZero();
        meter.stuckMillis(true, 2_000);
        assertThat(meter.stuckMillis(false, 9_000)).isEqualTo(7_000);
        meter.onWaiting(9_500);
        assertThat(meter.stuckMillis(false, 10_000)).isZero();
    }
}
