package io.entrybuckets.benchmarks.classic;

import io.entrybuckets.benchmarks.frame.Closer;
import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.StartingGate;
import io.entrybuckets.client.BucketBatcher;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.SplittableRandom;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.ProducerBuilder;
import org.apache.pulsar.client.api.PulsarClient;

/** A way to keep key order over several consumers: how the producer batches, and whose consumers read. */
enum Side {
    UNBATCHED("Key_Shared, no batching", false),
    KEY_BASED("Key_Shared, key-based batching", false),
    HELPER("ours, with BucketBatcher", true),
    UNCHANGED("ours, with default batching", true);

    /** One backlog, written and then read. */
    record Result(double publishedPerSecond, double messagesPerEntry, Round drain) {
        double drainedPerSecond() {
            return drain.messagesPerSecond();
        }

        double bothPerSecond() {
            return 1 / (1 / publishedPerSecond + 1 / drainedPerSecond());
        }
    }

    private static final int KEYS = 100_000;
    private static final int CONSUMERS = 4;
    private static final String SUBSCRIPTION = "group";

    final String label;
    final boolean ours;

    Side(String label, boolean ours) {
        this.label = label;
        this.ours = ours;
    }

    Result measure(Run run, int messages) throws Exception {
        Standalone pulsar = run.pulsar();
        String topic = pulsar.createClassicTopic(0);
        pulsar.admin().topics().createSubscription(topic, SUBSCRIPTION, MessageId.earliest);
        if (ours) {
            pulsar.enable(topic);
        }
        Checker checker = new Checker(KEYS);
        double publishedPerSecond = publish(pulsar, topic, checker, messages);
        long entries = pulsar.backlog(topic, SUBSCRIPTION);
        return new Result(publishedPerSecond, (double) messages / entries, drain(pulsar, topic, checker));
    }

    private double publish(Standalone pulsar, String topic, Checker checker, int messages) throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        try (PulsarClient client = connect(pulsar);
                Publisher publisher = new Publisher(
                        batching(Publisher.classicProducer(client, topic)).create(), checker)) {
            long startNanos = System.nanoTime();
            publisher.keys(() -> random.nextInt(KEYS)).publish(messages);
            return messages * 1e9 / (double) (System.nanoTime() - startNanos);
        }
    }

    private ProducerBuilder<byte[]> batching(ProducerBuilder<byte[]> producer) {
        return switch (this) {
            case UNBATCHED -> producer.enableBatching(false);
            case KEY_BASED -> producer.batcherBuilder(BatcherBuilder.KEY_BASED);
            case HELPER -> producer.batcherBuilder(BucketBatcher.create());
            case UNCHANGED -> producer;
        };
    }

    private Round drain(Standalone pulsar, String topic, Checker checker) throws Exception {
        StartingGate gate = StartingGate.shut(pulsar);
        try (Closer group = new Closer()) {
            for (int i = 0; i < CONSUMERS; i++) {
                Checker.Tally tally = checker.consumer("consumer-" + i);
                if (ours) {
                    group.add(new Member(tally.name(), Flavor.OURS.connect(pulsar), tally))
                            .join(topic, SUBSCRIPTION, AckPolicy.EACH);
                } else {
                    var consumer = KeySharedWorker.consumer(group.add(connect(pulsar)), topic, SUBSCRIPTION);
                    group.add(KeySharedWorker.start(consumer.subscribe(), tally));
                }
            }
            return gate.race(checker);
        }
    }

    private static PulsarClient connect(Standalone pulsar) throws Exception {
        return PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build();
    }
}
