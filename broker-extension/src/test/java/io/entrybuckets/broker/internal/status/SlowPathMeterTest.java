package io.entrybuckets.broker.internal.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Ranges;
import java.util.List;
import org.junit.jupiter.api.Test;

class SlowPathMeterTest {
    private final SlowPathMeter meter = new SlowPathMeter();

    @Test
    void onlyAnEntryForSeveralOwnersIsSlow() {
        assertThat(meter.onEntry(HashRange.ALL)).isFalse();
        meter.onOwners(
                new StoredOwners(9, List.of(owner(1, 1, 0, 99), owner(1, 2, 100, 199), owner(2, 3, 200, 0xffff))));

        assertThat(meter.onEntry(new HashRange(50, 199)))
                .as("one owner's two tenures")
                .isFalse();
        assertThat(meter.onEntry(new HashRange(200, 0xffff))).isFalse();
        assertThat(meter.onEntry(new HashRange(199, 200))).isTrue();
        assertThat(meter.onEntry(HashRange.ALL)).isTrue();
        assertThat(List.of(meter.entries(), meter.slowEntries())).containsExactly(5L, 2L);
    }

    @Test
    void theWorstProducerStandsOutOfACrowdAndIsForgottenOnceItStops() {
        meter.onTime(0);
        for (int i = 0; i < 10_000; i++) {
            meter.blame(i % 10 == 9 ? "legacy" : "passing-" + i);
        }

        List<Snapshot.Producer> blamed =
                meter.recent(SlowPathMeter.PERIOD_MILLIS).producers();
        assertThat(blamed).hasSizeLessThanOrEqualTo(SlowPathMeter.MAX_PRODUCERS);
        assertThat(blamed.get(0).name()).isEqualTo("legacy");
        assertThat(blamed.get(0).slowEntries()).isBetween(800L, 1_000L);
        assertThat(meter.recent(2 * SlowPathMeter.PERIOD_MILLIS).producers()).isEmpty();
    }

    private static StoredOwners.Owner owner(long memberId, long firstRun, int start, int end) {
        return new StoredOwners.Owner(memberId, firstRun, Ranges.of(start, end));
    }
}
