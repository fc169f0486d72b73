package io.entrybuckets.benchmarks.scale;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.testkit.Setup;
import java.util.List;

/** Topics that are wide or have a long history, large groups, and consumers that have nothing to do. */
public final class Scale implements Benchmark {
    @Override
    public List<String> parts() {
        return List.of("members", "splits", "idle-subscriptions", "idle-partitions", "partitions");
    }

    /** Retention keeps the messages of a classic topic until its subscription comes. */
    @Override
    public void configure(Setup<?> broker) {
        broker.setting("defaultRetentionTimeInMinutes", -1).setting("defaultRetentionSizeInMB", -1);
    }

    @Override
    public void measure(Run run) throws Exception {

        if (run.includes("members")) {
            Growth.members(run);
        }
        if (run.includes("splits")) {
            Growth.splits(run);
        }
        if (run.includes("idle-subscriptions")) {
            Idle.subscriptions(run);
        }
        if (run.includes("idle-partitions")) {
            Idle.partitions(run);
        }
        if (run.includes("partitions")) {
            Growth.partitions(run);
        }
    }
}
