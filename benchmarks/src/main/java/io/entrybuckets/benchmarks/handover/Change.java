package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Timeline;
import io.entrybuckets.benchmarks.frame.Timeline.Span;
import java.util.List;
import java.util.stream.IntStream;

/** The time from an event until the group had settled, and who held each key at either end of it. */
record Change(Span span, List<String> holdersBefore, List<String> holdersAfter) {
    boolean stayed(int key) {
        return holdersBefore.get(key).equals(holdersAfter.get(key));
    }

    /** The longest delay of the keys that a member held when the event came. */
    double pauseMillisOf(String member, Timeline timeline) {
        return timeline.longestDelayMillis(span, key -> holdersBefore.get(key).equals(member));
    }

    double movedPercent() {
        int keys = holdersBefore.size();
        return 100.0 * IntStream.range(0, keys).filter(key -> !stayed(key)).count() / keys;
    }
}
