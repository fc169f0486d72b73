package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Verdict;

/** One group emptying the backlog once. CPU is that of the whole process. */
public record Round(
        double messagesPerSecond, double brokerNanosPerMessage, double clientNanosPerMessage, Verdict verdict) {}
