package io.entrybuckets.benchmarks.quorum;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Setup;
import java.util.List;

/** What agreement costs, and what the loss of a cluster does not. */
public final class QuorumReading implements Benchmark {

    @Override
    public List<String> parts() {
        return List.of("merge", "read", "kill");
    }

    @Override
    public void configure(Setup<?> broker) {
        broker.withNar(false);
    }

    @Override
    public void measure(Run run) throws Exception {
        if (run.includes("merge")) {
            MergeAlone.measure(run);
        }
        if (run.includes("read") || run.includes("kill")) {
            try (Closer closer = new Closer()) {
                ThreeClusters clusters = ThreeClusters.start(run, closer);
                if (run.includes("read")) {
                    EndToEnd.measure(run, clusters);
                }
                if (run.includes("kill")) {
                    KillOne.measure(run, clusters);
                }
            }
        }
    }
}
