package io.entrybuckets.benchmarks.frame;

import io.entrybuckets.testkit.Verdict;
import java.util.List;

/** Each subscription emptying the backlog once. CPU is that of the whole process. */
public record Round(
        double messagesPerSecond, double brokerNanosPerMessage, double clientNanosPerMessage, List<Verdict> verdicts) {

    /** Of the first subscription, which most rounds have alone. */
    public Verdict verdict() {
        return verdicts.get(0);
    }
}
