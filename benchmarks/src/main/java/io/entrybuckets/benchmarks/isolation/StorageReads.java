package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.StartingGate;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Setup;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.util.List;
import java.util.regex.Pattern;

/** How often each entry is read from the bookie while four healthy members empty a backlog. */
final class StorageReads {
    private static final Pattern READS =
            Pattern.compile("(?m)^\\S*per_channel_bookie_client\\S*_READ_ENTRY_count\\{.*success=\"true\".*} (\\S+)");

    private record Result(double readsPerEntry, Verdict verdict) {}

    private StorageReads() {}

    /** The broker's BookKeeper client counts requests. Without batch reads, a request is one entry. */
    static void configure(Setup<?> broker) {
        broker.setting("bookkeeperClientExposeStatsToPrometheus", true)
                .setting("bookkeeperClientLimitStatsLogging", false)
                .setting("managedLedgerBatchReadEnabled", false);
    }

    static void measure(Run run) throws Exception {
        int messages = run.scaled(1_000_000, 50_000);
        Scorecard card = run.scorecard();
        card.section("four members drain %,d messages".formatted(messages));
        Pair<Result> result = run.once(flavor -> trial(run, flavor, messages));
        card.figure("reads from storage per entry", result.map(Result::readsPerEntry), Target.atMost(1.2, ""));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor, int messages) throws Exception {
        Standalone pulsar = run.pulsar();
        try (BatchesOfTen traffic = new BatchesOfTen(run);
                Group group = new Group(run, flavor, traffic.topic(), traffic.checker())) {
            traffic.publisher().publish(messages);
            long entries = traffic.entries();
            // Empties Pulsar's entry cache of this segment.
            pulsar.unload(traffic.topic(), 0);

            StartingGate gate = StartingGate.shut(pulsar);
            double readsBefore = reads(pulsar.broker());
            for (int i = 0; i < BatchesOfTen.BUCKETS; i++) {
                group.join(Stage.ACKS, message -> {});
            }
            Verdict verdict = gate.race(traffic.checker()).verdict();
            double reads = reads(pulsar.broker()) - readsBefore;
            if (reads < entries) {
                throw new IllegalStateException(
                        "The broker counts %,.0f reads for %,d entries, so it misses some".formatted(reads, entries));
            }
            return new Result(reads / entries, verdict);
        }
    }

    private static double reads(Broker broker) throws Exception {
        return broker.sumOfMetrics(READS);
    }
}
