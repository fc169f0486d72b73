package io.entrybuckets.benchmarks.processor;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Footprint;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.Processor;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ManagedLedgerInternalStats.CursorStats;

/** What the broker pays for keys that keep failing, while others keep succeeding. */
final class CostOfKeys {
    private static final String SUBSCRIPTION = "ours";
    private static final Duration LIMIT = Duration.ofMinutes(1);
    private static final int SAMPLE_MILLIS = 200;

    private CostOfKeys() {}

    static void measure(Run run, int failingKeys) throws Exception {
        Standalone pulsar = run.pulsar();
        String topic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        Checker checker = new Checker(2 * failingKeys);
        AtomicBoolean broken = new AtomicBoolean();
        try (Closer closer = new Closer()) {
            var classic = closer.add(org.apache.pulsar.client.api.PulsarClient.builder()
                    .serviceUrl(pulsar.serviceUrl())
                    .build());
            Publisher publisher = closer.add(
                    new Publisher(Publisher.classicProducer(classic, topic).create(), checker));
            PulsarClient client = closer.add(Flavor.OURS.connect(pulsar));
            Checker.Tally tally = checker.consumer("consumer");
            Processor processor = closer.add(EntryBuckets.keyed(Worker.consumer(client, topic, SUBSCRIPTION))
                    .process(Workload.CONCURRENCY, message -> {
                        Payload payload = Payload.decode(message.value());
                        if (broken.get() && payload.key() % 2 == 0) {
                            throw new IllegalStateException("There is no account " + payload.key());
                        }
                        tally.handle(payload);
                    }));
            publisher.publish(checker.keys());
            checker.awaitComplete();
            long heapBefore = Footprint.of(pulsar.broker()).dispatch().heapBytes();

            broken.set(true);
            publisher.publish(checker.keys());
            Await.until("the keys are behind", LIMIT, () -> processor.health().keysBehind() >= failingKeys);
            publisher.start(1_000);
            // Their waits are still short, so each write has news of most keys.
            int samples = run.scaled(100, 15);
            long startNanos = System.nanoTime();
            CursorStats cursor = cursorOf(pulsar, topic);
            double written = 0;
            for (int i = 0; i < samples; i++) {
                Thread.sleep(SAMPLE_MILLIS);
                CursorStats next = cursorOf(pulsar, topic);
                written += (double) (next.cursorLedgerLastEntry - cursor.cursorLedgerLastEntry) * recordBytes(next);
                cursor = next;
            }
            double seconds = (System.nanoTime() - startNanos) / 1e9;
            publisher.stop();
            long heap = Footprint.of(pulsar.broker()).dispatch().heapBytes() - heapBefore + recordBytes(cursor);

            Scorecard card = run.scorecard();
            card.section("%,d keys are behind".formatted(failingKeys));
            card.ourFigure("more broker heap, KB", heap / 1e3, Target.atMost(2_000, ""));
            card.ourFigure("written to the cursor, KB a second", written / 1e3 / seconds, Target.atMost(100, ""));
        }
    }

    private static CursorStats cursorOf(Standalone pulsar, String topic) throws Exception {
        return requireNonNull(
                pulsar.admin().topics().getInternalStats(topic).cursors.get(SUBSCRIPTION));
    }

    /** The record is the name of a property, which Pulsar writes with every position and keeps in memory. */
    private static int recordBytes(CursorStats cursor) {
        return cursor.properties.keySet().stream().mapToInt(String::length).sum();
    }
}
