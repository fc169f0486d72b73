package io.entrybuckets.proto;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EntryBucketSplitsTest {
    @Test
    void noSplitsMeanOneBucket() {
        assertThat(EntryBucketSplits.ranges(List.of())).containsExactly(HashRange.ALL);
    }

    @Test
    void aSplitIsTheFirstHashOfItsBucket() {
        assertThat(EntryBucketSplits.ranges(List.of(1, 0x4000, 0xffff)))
                .containsExactly(
                        new HashRange(0, 0),
                        new HashRange(1, 0x3fff),
                        new HashRange(0x4000, 0xfffe),
                        new HashRange(0xffff, 0xffff));
    }

    @ParameterizedTest
    @CsvSource({"0,5", "-1,5", "5,5", "6,5", "5,65536"})
    void splitsThatDoNotRiseWithinTheRingAreRefused(int first, int second) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> EntryBucketSplits.ranges(List.of(first, second)))
                .withMessage("Bucket splits must rise within 1..65535, but got [%d, %d]", first, second);
    }

    @ParameterizedTest
    @CsvSource({"-1,5", "6,5", "0,65536"})
    void aRangeOffTheRingIsRefused(int start, int end) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new HashRange(start, end))
                .withMessageEndingWith(start + ".." + end);
    }
}
