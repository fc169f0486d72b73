package io.entrybuckets.benchmarks.drain;

import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.StartingGate;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.SplittableRandom;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;

/** The same messages, unbatched on a classic topic, for the v4 Key_Shared consumer: key order before Pulsar 5. */
final class ClassicBacklog {
    private static final String TOPIC = "persistent://public/default/classic";

    private final Standalone pulsar;
    private final Checker written;
    private int rounds;

    private ClassicBacklog(Standalone pulsar, Checker written) {
        this.pulsar = pulsar;
        this.written = written;
    }

    static ClassicBacklog write(Run run, int messages, int keys) throws Exception {
        Standalone pulsar = run.pulsar();
        pulsar.admin().topics().createNonPartitionedTopic(TOPIC);
        // A subscription that never reads, so that Pulsar keeps the log between rounds.
        pulsar.admin().topics().createSubscription(TOPIC, "keeper", MessageId.earliest);
        Checker written = new Checker(keys);
        SplittableRandom random = new SplittableRandom(1);
        try (var client = Flavor.STOCK.connect(pulsar);
                Publisher publisher = new Publisher(
                        Publisher.producer(client, TOPIC)
                                .batchingPolicy(BatchingPolicy.ofDisabled())
                                .create(),
                        written)) {
            publisher.keys(() -> random.nextInt(keys)).publish(messages);
        }
        return new ClassicBacklog(pulsar, written);
    }

    Round drain(int consumers) throws Exception {
        String subscription = "round-" + ++rounds;
        Checker checker = written.expectingTheSame();
        StartingGate gate = StartingGate.shut(pulsar);
        try (Closer group = new Closer()) {
            for (int i = 0; i < consumers; i++) {
                PulsarClient client = group.add(
                        PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build());
                var consumer = KeySharedWorker.consumer(client, TOPIC, subscription);
                group.add(KeySharedWorker.start(consumer.subscribe(), checker.consumer("consumer-" + i)));
            }
            return gate.race(checker);
        }
    }
}
