package io.entrybuckets.benchmarks.scale;

import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.PulsarClient;

/** A classic topic with messages in every partition. Closing deletes it, so that it costs the next part nothing. */
final class WideTopic implements AutoCloseable {
    final String name;
    private final Standalone pulsar;
    private final Checker written = new Checker(Growth.MESSAGES);

    WideTopic(Run run, int partitions) throws Exception {
        pulsar = run.pulsar();
        name = pulsar.createClassicTopic(partitions);
        run.enable(name);
        try (PulsarClient client = PulsarClient.builder()
                        .serviceUrl(pulsar.serviceUrl())
                        .operationTimeout(2, TimeUnit.MINUTES)
                        .build();
                Publisher publisher = new Publisher(
                        Publisher.classicProducer(client, name)
                                .enableBatching(false)
                                .create(),
                        written)) {
            publisher.publish(Growth.MESSAGES);
        }
    }

    Checker newChecker() {
        return written.expectingTheSame();
    }

    @Override
    public void close() throws Exception {
        pulsar.admin().topics().deletePartitionedTopic(name, true);
    }
}
