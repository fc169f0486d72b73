package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Run;
import java.util.List;

/** Whether every member gets its share: with few buckets, uneven keys and uneven members. */
public final class Balance implements Benchmark {
    @Override
    public List<String> parts() {
        return List.of("16", "zipf", "slow");
    }

    @Override
    public void measure(Run run) throws Exception {
        if (run.includes("16") || run.includes("zipf")) {
            Backlog.warmUp(run);
        }
        if (run.includes("16")) {
            Backlog.moreMembersThanBuckets(run);
        }
        if (run.includes("zipf")) {
            Backlog.zipfKeys(run);
        }
        if (run.includes("slow")) {
            SlowMember.measure(run);
        }
    }
}
