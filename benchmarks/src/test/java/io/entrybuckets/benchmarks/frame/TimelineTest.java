package io.entrybuckets.benchmarks.frame;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.benchmarks.frame.Timeline.Span;
import io.entrybuckets.testkit.Payload;
import org.junit.jupiter.api.Test;

class TimelineTest {
    private final Timeline timeline = new Timeline(2);

    @Test
    void aDelayCountsInEverySpanThatItTouches() {
        deliver("a", 0, 0, 10, 50);
        assertThat(timeline.longestDelayMillis(span(0, 20), key -> true)).isEqualTo(40);
        assertThat(timeline.longestDelayMillis(span(20, 30), key -> true)).isEqualTo(40);
        assertThat(timeline.longestDelayMillis(span(60, 70), key -> true)).isNaN();
    }

    @Test
    void theDelayOfOtherKeysDoesNotCount() {
        deliver("a", 0, 0, 10, 12);
        deliver("b", 1, 0, 10, 90);
        assertThat(timeline.longestDelayMillis(span(0, 100), key -> key == 0)).isEqualTo(2);
    }

    @Test
    void aRepeatIsNeitherADelayNorWorkNorAChangeOfHolder() {
        deliver("a", 0, 0, 10, 12);
        deliver("b", 0, 0, 10, 60);
        assertThat(timeline.longestDelayMillis(span(0, 100), key -> true)).isEqualTo(2);
        assertThat(timeline.longestIdleMillis(span(0, 100))).isEqualTo(88);
        assertThat(timeline.holders()).containsExactly("a", "");
    }

    @Test
    void theGroupIsIdleOnlyWhileNoMemberWorks() {
        deliver("a", 0, 0, 0, 10);
        deliver("b", 1, 0, 0, 40);
        deliver("a", 0, 1, 0, 90);
        assertThat(timeline.longestIdleMillis(span(0, 100))).isEqualTo(50);
    }

    private void deliver(String consumer, int key, int sequence, long sentMillis, long handedMillis) {
        timeline.record(consumer, new Payload(key, sequence, sentMillis * 1_000), handedMillis * 1_000);
    }

    private static Span span(long fromMillis, long toMillis) {
        return new Span(fromMillis * 1_000, toMillis * 1_000);
    }
}
