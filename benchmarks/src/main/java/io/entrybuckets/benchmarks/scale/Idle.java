package io.entrybuckets.benchmarks.scale;

import io.entrybuckets.benchmarks.frame.Footprint;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Reading;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Shape;
import io.entrybuckets.benchmarks.frame.StreamBacklog;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.List;
import org.apache.pulsar.client.api.v5.PulsarClient;

/** What consumers cost that have acknowledged all there is. */
final class Idle {
    private static final int KEYS = 100;

    /** Two leases, for the last acknowledgements to be stored and for the compiler to finish. */
    private static final Duration SETTLING = Duration.ofSeconds(10);

    private static final double FACTOR = 2;
    private static final double PERCENT_OF_A_CORE = 3;

    private record Cost(Round quiet, double kilobytes) {}

    private Idle() {}

    /** Stock's side is a classic Key_Shared consumer. */
    static void partitions(Run run) throws Exception {
        int partitions = run.scaled(1_024, 32);
        Standalone pulsar = run.pulsar();
        try (WideTopic topic = new WideTopic(run, partitions)) {
            Pair<Round> quiet = run.once(flavor -> {
                Checker checker = topic.newChecker();
                try (Closer closer = new Closer()) {
                    if (flavor == Flavor.OURS) {
                        closer.add(Growth.process(closer.add(flavor.connect(pulsar)), topic.name, "ours", checker));
                    } else {
                        var client = closer.add(org.apache.pulsar.client.api.PulsarClient.builder()
                                .serviceUrl(pulsar.serviceUrl())
                                .build());
                        Checker.Tally tally = checker.consumer("stock");
                        closer.add(KeySharedWorker.consumer(client, topic.name, "stock")
                                .messageListener((consumer, message) -> {
                                    tally.handle(Payload.decode(message.getValue()));
                                    consumer.acknowledgeAsync(message);
                                })
                                .subscribe());
                    }
                    checker.awaitComplete();
                    return watch(run, checker);
                }
            });
            run.scorecard().section("1 idle consumer on %,d partitions".formatted(partitions));
            report(run.scorecard(), quiet);
        }
    }

    static void subscriptions(Run run) throws Exception {
        int subscriptions = run.scaled(300, 20);
        Pair<Cost> cost = run.once(flavor -> trial(run, flavor, subscriptions));
        Scorecard card = run.scorecard();
        card.section(subscriptions + " idle subscriptions");
        Pair<Double> heap = cost.map(Cost::kilobytes);
        card.figure("broker heap, KB each", heap, Target.atMostTimesStock(FACTOR, heap));
        report(card, cost.map(Cost::quiet));
    }

    private static Cost trial(Run run, Flavor flavor, int subscriptions) throws Exception {
        Standalone pulsar = run.pulsar();
        try (StreamBacklog backlog = StreamBacklog.write(run, Shape.of(KEYS));
                Closer closer = new Closer()) {
            PulsarClient client = closer.add(flavor.connect(pulsar));
            // The first loads classes, which is no cost of a subscription.
            Checker checker = subscribe(client, backlog, "first", closer);
            long before = Footprint.of(pulsar.broker()).heapBytes();
            for (int i = 0; i < subscriptions; i++) {
                subscribe(client, backlog, "idle-" + i, closer);
            }
            Round quiet = watch(run, checker);
            return new Cost(
                    quiet, (double) (Footprint.of(pulsar.broker()).heapBytes() - before) / 1024 / subscriptions);
        }
    }

    private static Checker subscribe(PulsarClient client, StreamBacklog backlog, String name, Closer closer)
            throws Exception {
        Checker checker = backlog.newChecker();
        Worker worker = closer.add(
                Worker.start(Worker.consumer(client, backlog.topic(), name).subscribe(), checker.consumer("member")));
        checker.awaitComplete().assertCompleteAndOrdered();
        // Or its receive would time out 50 times a second.
        worker.pause();
        return checker;
    }

    private static Round watch(Run run, Checker checker) throws Exception {
        System.gc();
        Thread.sleep(SETTLING.toMillis());
        Reading start = Reading.now(run.pulsar(), checker);
        Thread.sleep(run.scaled(10_000, 2_000));
        return Reading.now(run.pulsar(), checker).since(start, checker);
    }

    private static void report(Scorecard card, Pair<Round> quiet) {
        cpu(card, "broker", quiet.map(round -> 100 * round.brokerCpuSeconds() / round.seconds()));
        cpu(card, "client", quiet.map(round -> 100 * round.clientCpuSeconds() / round.seconds()));
        card.order(quiet.map(round -> List.of(round.verdict())));
    }

    private static void cpu(Scorecard card, String whose, Pair<Double> percent) {
        card.figure(
                whose + " CPU, % of a core",
                percent,
                Target.atMost(Math.max(PERCENT_OF_A_CORE, FACTOR * percent.stock()), "3, or twice stock"));
    }
}
