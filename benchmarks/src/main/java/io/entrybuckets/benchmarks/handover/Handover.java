package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.testkit.Setup;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What each kind of change costs a group under steady traffic. One thing runs at a time, so none disturbs another. */
public final class Handover implements Benchmark {
    private interface Part {
        void measure(Run run) throws Exception;
    }

    private final Map<String, Part> parts = new LinkedHashMap<>();

    public Handover() {
        parts.put("join", JoinAndLeave::measure);

        parts.put("kill", Kill::measure);
        parts.put("freeze", Freeze::measure);
        parts.put("split", SplitAndMerge::measure);
        parts.put("unload", Unload::measure);
    }

    @Override
    public List<String> parts() {
        return List.copyOf(parts.keySet());
    }

    /**
     * Once a minute a broker measures its topics' rates. After that, it answers a stock join at this rate with a split
     * and a minute's cool-down, and not with a rebucket. The rebucket is stock's better case, so keep it to that.
     */
    @Override
    public void configure(Setup<?> broker) {
        broker.setting("statsUpdateInitialDelayInSecs", Duration.ofHours(1).toSeconds());
    }

    @Override
    public void measure(Run run) throws Exception {
        run.scorecard()
                .note("%,d messages a second, %,d keys. A pause is the longest time from send to handler."
                        .formatted(Stage.MESSAGES_PER_SECOND, Stage.KEYS));
        run.once(flavor -> JoinAndLeave.warmUp(run, flavor));
        for (Map.Entry<String, Part> part : parts.entrySet()) {
            if (run.includes(part.getKey())) {
                part.getValue().measure(run);
            }
        }
    }
}
