package io.entrybuckets.broker.internal.keyshared;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Slices;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SharesTest {
    @Test
    void joinAndLeaveMoveOnlyWhatAnEvenShareNeeds() {
        long[] owned = {};
        for (int consumers = 1; consumers <= 70; consumers++) {
            long[] before = Arrays.copyOf(owned, consumers);
            owned = Shares.even(before, Slices.ALL, 0);

            assertEven(owned);
            for (int n = 0; n < consumers - 1; n++) {
                assertThat(owned[n] & ~before[n])
                        .as("gained by an old consumer")
                        .isZero();
            }
        }
        while (owned.length > 1) {
            long[] before = Arrays.copyOfRange(owned, 1, owned.length);
            owned = Shares.even(before, Slices.ALL, 0);

            assertEven(owned);
            for (int n = 0; n < owned.length; n++) {
                assertThat(before[n] & ~owned[n]).as("lost by one that stays").isZero();
            }
        }
    }

    @Test
    void pinnedSlicesStayAndOthersMoveInTheirPlace() {
        long pinned = 0xffL << 56;

        long[] targets = Shares.even(new long[] {Slices.ALL, 0}, Slices.ALL, pinned);

        assertEven(targets);
        assertThat(targets[0] & pinned).isEqualTo(pinned);
    }

    @Test
    void membersAlwaysHaveTheSliceOfKeylessMessagesAndStockConsumersAlwaysHaveOne() {
        assertThat(Long.bitCount(Shares.ofStock(1, 3))).isEqualTo(16);
        assertThat(Shares.ofStock(1_000, 1)).isEqualTo(~Slices.bit(0));
        assertThat(Long.bitCount(Shares.ofStock(1, 1_000))).isOne();
    }

    private static void assertEven(long[] owned) {
        var counts = LongStream.of(owned).mapToInt(Long::bitCount).summaryStatistics();
        assertThat(LongStream.of(owned).reduce(0, (one, other) -> one | other)).isEqualTo(Slices.ALL);
        assertThat(counts.getSum()).isEqualTo(Slices.COUNT);
        assertThat(counts.getMax() - counts.getMin()).isLessThanOrEqualTo(1);
    }
}
