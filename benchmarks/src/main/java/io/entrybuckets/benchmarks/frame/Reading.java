package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;

/** The clock, the messages delivered, and the CPU time of both processes, at one moment. */
public record Reading(long nanos, long messages, Duration brokerCpu, Duration clientCpu) {
    public static Reading now(Standalone pulsar, Checker checker) {
        return new Reading(
                System.nanoTime(),
                checker.firstDeliveries(),
                pulsar.broker().cpuTime(),
                ProcessHandle.current().info().totalCpuDuration().orElseThrow());
    }

    public Round since(Reading start, Checker checker) {
        return new Round(
                (double) (nanos - start.nanos) / 1e9,
                messages - start.messages,
                (double) brokerCpu.minus(start.brokerCpu).toNanos() / 1e9,
                (double) clientCpu.minus(start.clientCpu).toNanos() / 1e9,
                checker.verdict());
    }
}
