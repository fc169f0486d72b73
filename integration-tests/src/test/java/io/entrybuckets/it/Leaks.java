package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Publisher;
import io.netty.util.ResourceLeakDetector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.PulsarClient;

/** Reads the verdict of Netty's leak detector from the logs. */
public final class Leaks {
    private Leaks() {}

    /** Fails if this JVM, or a broker started with {@code detectLeaks()}, has leaked a buffer. All must be running. */
    public static void assertNone(Deployment pulsar) throws Exception {
        assertThat(ResourceLeakDetector.getLevel()).isEqualTo(ResourceLeakDetector.Level.PARANOID);
        // Netty reports a leak at the first allocation after the buffer was collected.
        System.gc();
        for (Broker broker : pulsar.brokers()) {
            broker.jcmd("GC.run");
            allocateBuffers(broker, pulsar.createClassicTopic(0));
            assertNoneIn(broker.logFile());
        }
        assertNoneIn(Path.of(System.getProperty("testkit.log")));
    }

    private static void allocateBuffers(Broker broker, String topic) throws Exception {
        try (PulsarClient client =
                        PulsarClient.builder().serviceUrl(broker.serviceUrl()).build();
                Publisher publisher =
                        new Publisher(Publisher.classicProducer(client, topic).create(), new Checker(1))) {
            publisher.publish(1);
        }
    }

    private static void assertNoneIn(Path log) throws IOException {
        try (Stream<String> lines = Files.lines(log, ISO_8859_1)) {
            assertThat(lines.filter(line -> line.contains("LEAK:")))
                    .as("leaks in %s", log.toAbsolutePath())
                    .isEmpty();
        }
    }
}
