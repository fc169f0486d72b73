package io.entrybuckets.benchmarks.demo;

import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.PulsarClient;

/** The same stock Key_Shared consumers, under the same batching producer, before one command and after it. */
final class BeforeAndAfter {
    private static final String TOPIC = "persistent://public/default/payments";
    private static final String SUBSCRIPTION = "ledger";
    private static final int CONSUMERS = 4;
    private static final int KEYS = 1_000;
    private static final int MESSAGES = 50_000;

    private final PulsarClient client;
    private volatile List<Checker.Tally> tallies = List.of();

    private BeforeAndAfter(PulsarClient client) {
        this.client = client;
    }

    static void play(Standalone pulsar) throws Exception {
        System.out.printf(
                "%n%d stock Key_Shared consumers read %s, whose producer batches as it does by default.%n",
                CONSUMERS, TOPIC);
        try (Closer closer = new Closer()) {
            BeforeAndAfter scene = new BeforeAndAfter(closer.add(
                    PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build()));
            for (int n = 0; n < CONSUMERS; n++) {
                int number = n;
                closer.add(KeySharedWorker.start(
                        KeySharedWorker.consumer(scene.client, TOPIC, SUBSCRIPTION)
                                .subscribe(),
                        message -> scene.tallies.get(number).handle(message)));
            }
            scene.send("Before", pulsar);
            System.out.printf("$ pulsar-admin entry-buckets enable --key-shared %s%n", TOPIC);
            pulsar.enableKeyShared(TOPIC);
            scene.send("After", pulsar).assertCompleteAndOrdered();
            System.out.printf("No consumer was changed or restarted.%n%n");
        }
    }

    private Verdict send(String when, Standalone pulsar) throws Exception {
        Checker checker = new Checker(KEYS);
        tallies = IntStream.range(0, CONSUMERS)
                .mapToObj(n -> checker.consumer("consumer-" + n))
                .toList();
        SplittableRandom random = new SplittableRandom(1);
        try (Publisher publisher =
                new Publisher(Publisher.classicProducer(client, TOPIC).create(), checker)) {
            publisher.keys(() -> random.nextInt(KEYS)).publish(MESSAGES);
        }
        Verdict verdict = checker.awaitComplete();
        Await.until("all is acknowledged", Duration.ofMinutes(1), () -> pulsar.backlog(TOPIC, SUBSCRIPTION) == 0);
        System.out.printf(
                "%s: of %,d messages, %,d overtook an earlier one of their key.%n",
                when, verdict.published(), verdict.reorderings());
        return verdict;
    }
}
