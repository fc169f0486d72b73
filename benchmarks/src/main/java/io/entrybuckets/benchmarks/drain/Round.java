package io.entrybuckets.benchmarks.drain;

import io.entrybuckets.testkit.Verdict;

/** One group emptying the backlog once. CPU is that of the whole process. */
record Round(double messagesPerSecond, double brokerNanosPerMessage, double clientNanosPerMessage, Verdict verdict) {}
