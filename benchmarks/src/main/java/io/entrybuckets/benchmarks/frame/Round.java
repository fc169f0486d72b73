package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Verdict;

/** One stretch of time that was measured. CPU is that of the whole process. */
public record Round(double seconds, long messages, double brokerCpuSeconds, double clientCpuSeconds, Verdict verdict) {
    public double messagesPerSecond() {
        return (double) messages / seconds;
    }

    public double brokerNanosPerMessage() {
        return brokerCpuSeconds * 1e9 / (double) messages;
    }

    public double clientNanosPerMessage() {
        return clientCpuSeconds * 1e9 / (double) messages;
    }

    public double cpuSeconds() {
        return brokerCpuSeconds + clientCpuSeconds;
    }
}
