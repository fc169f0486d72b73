package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;
import java.util.List;

/** The clock, the messages delivered, and the CPU time of both processes, at one moment. */
public record Reading(long nanos, long messages, Duration brokerCpu, Duration clientCpu) {

    public static Reading now(Standalone pulsar, List<Checker> checkers) {
        return new Reading(
                System.nanoTime(),
                checkers.stream().mapToLong(Checker::firstDeliveries).sum(),
                pulsar.broker().cpuTime(),
                ProcessHandle.current().info().totalCpuDuration().orElseThrow());
    }

    public Round since(Reading start, List<Checker> checkers) {
        double timed = (double) (messages - start.messages);
        return new Round(
                timed * 1e9 / (double) (nanos - start.nanos),
                (double) brokerCpu.minus(start.brokerCpu).toNanos() / timed,
                (double) clientCpu.minus(start.clientCpu).toNanos() / timed,
                checkers.stream().map(Checker::verdict).toList());
    }
}
