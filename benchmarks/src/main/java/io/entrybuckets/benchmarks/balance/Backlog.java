package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Sleeper;
import io.entrybuckets.benchmarks.frame.StartingGate;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.Well19937c;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** A group whose handlers sleep empties a backlog that was written with four buckets. */
final class Backlog {
    private static final int KEYS = 10_000;
    private static final int BUCKETS = 4;
    private static final Duration HANDLER_TIME = Duration.ofMillis(1);

    /** An entry or two get past the starting gate, and at a millisecond a message a large one is a head start. */
    private static final BatchingPolicy BATCHING =
            BatchingPolicy.builder().enabled(true).maxMessages(100).build();

    private record Result(double seconds, double idealSeconds, List<Long> handled, Verdict verdict) {
        double timesIdeal() {
            return seconds / idealSeconds;
        }

        double working() {
            return (double) handled.stream().filter(count -> count > 0).count();
        }

        double busiestPercent() {
            return 100.0 * Collections.max(handled) / verdict.published();
        }
    }

    private Backlog() {}

    static void warmUp(Run run) throws Exception {
        run.once(flavor -> trial(run, flavor, 2 * BUCKETS, 8_000, evenKeys()));
    }

    static void moreMembersThanBuckets(Run run) throws Exception {
        int members = 16;
        Scorecard card = run.scorecard();
        card.section(members + " consumers on " + BUCKETS + " buckets");
        Pair<Result> result = run.once(flavor -> trial(run, flavor, members, messages(run) / 2, evenKeys()));
        card.figure("consumers that work", result.map(Result::working), Target.atLeast(members, ""));
        report(card, result, 1.3);
    }

    static void zipfKeys(Run run) throws Exception {
        Scorecard card = run.scorecard();
        card.section("4 consumers, Zipf keys");
        report(card, run.once(flavor -> trial(run, flavor, 4, messages(run), zipf())), 1.1);
    }

    private static void report(Scorecard card, Pair<Result> result, double maxTimesIdeal) {
        card.figure("share of the busiest consumer, %", result.map(Result::busiestPercent));
        card.figure("time, s", result.map(Result::seconds));
        card.figure("ideal time, s", result.map(Result::idealSeconds));
        card.figure("time over ideal time", result.map(Result::timesIdeal), Target.atMost(maxTimesIdeal, ""));
        card.figure("repeats", result.map(side -> (double) side.verdict().repeats()));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor, int members, int messages, IntSupplier keys) throws Exception {
        Standalone pulsar = run.pulsar();
        String topic = pulsar.createTopic(1, BUCKETS);
        run.enable(topic);
        // A subscription that never reads, so that Pulsar keeps the log until the group comes.
        pulsar.topics().createSubscription(topic, "keeper", ScalableSubscriptionType.STREAM);
        Checker checker = new Checker(KEYS);
        try (PulsarClient client = Flavor.STOCK.connect(pulsar);
                Publisher publisher = new Publisher(
                        Publisher.producer(client, topic)
                                .batchingPolicy(BATCHING)
                                .create(),
                        checker)) {
            publisher.keys(keys).publish(messages);
        }
        Sleeper handler = new Sleeper(HANDLER_TIME);
        StartingGate gate = StartingGate.shut(pulsar);
        try (Group group = new Group(run, flavor, topic, checker)) {
            for (int i = 0; i < members; i++) {
                group.join(AckPolicy.EACH, handler);
            }
            Round round = gate.race(checker);
            // From rates, so that the few messages that got past the gate are in neither time.
            return new Result(
                    messages / round.messagesPerSecond(),
                    messages / (members * handler.capacity()),
                    group.handled(),
                    round.verdict());
        }
    }

    private static int messages(Run run) {
        return run.scaled(100_000, 15_000);
    }

    /** Seeded, like {@link #zipf}, so that both sides get the same messages. */
    private static IntSupplier evenKeys() {
        SplittableRandom random = new SplittableRandom(1);
        return () -> random.nextInt(KEYS);
    }

    private static IntSupplier zipf() {
        ZipfDistribution ranks = new ZipfDistribution(new Well19937c(1), KEYS, 1);
        return () -> ranks.sample() - 1;
    }
}
