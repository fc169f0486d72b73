package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.testkit.Setup;
import java.util.List;

/** One member of four stops: what that costs the others and the broker.  */
public final class Isolation implements Benchmark {
    @Override
    public List<String> parts() {
        return List.of("stuck", "memory");
    }

    @Override
    public void configure(Setup<?> broker) {

        // The question is what a member costs while it keeps its ranges.
        broker.setting("entryBucketsStuckMemberMillis", 0);
    }

    @Override
    public void measure(Run run) throws Exception {
        if (run.includes("stuck")) {
            StuckMember.measure(run);
        }

        // Last, because it leaves Pulsar's entry cache off.
        if (run.includes("memory")) {
            Memory.measure(run);
        }
    }
}
