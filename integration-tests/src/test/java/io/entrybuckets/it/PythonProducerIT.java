package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.io.BufferedReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Apache Pulsar's own Python client, which knows nothing of buckets, feeds our consumers. */
@Tag("slow")
@BothVersions
@ExtendWith(SharedBroker.class)
class PythonProducerIT {

    private static final int LAPS = 10;

    @Test
    void lz4BatchesOfMixedKeysReachFourConsumersInOrderThroughJoinsAndLeaves(Standalone pulsar) throws Exception {
        try (Group group = ClassicTopicsIT.enabled(pulsar, 0)) {
            Process python = new ProcessBuilder(
                            Python.interpreter(),
                            "clients/producer.py",
                            pulsar.serviceUrl(),
                            group.topic,
                            Integer.toString(Group.KEYS))
                    .redirectError(Path.of("target", "logs", "python.log").toFile())
                    .start();
            group.own(python::destroyForcibly);
            PrintWriter orders = new PrintWriter(python.outputWriter(UTF_8), true);
            BufferedReader answers = python.inputReader(UTF_8);
            pulsar.admin()
                    .topics()
                    .createSubscription(group.topic, "keeper", org.apache.pulsar.client.api.MessageId.earliest);
            Map<String, Worker> workers = new HashMap<>();

            for (String change : List.of("+a", "+b", "+c", "+d", "-a", "-c", "+e", "+f")) {
                IntStream.range(0, LAPS * Group.KEYS).forEach(i -> group.checker.publish(i % Group.KEYS));
                orders.println(LAPS);
                String name = change.substring(1);
                if (change.startsWith("+")) {
                    workers.put(name, group.join(name));
                } else {
                    workers.remove(name).close();
                }
                assertThat(answers.readLine()).as("see python.log").isEqualTo("stored");
            }

            group.finish().assertExactlyOnce();
            assertThat(List.of("a", "b", "c", "d", "e", "f"))
                    .allMatch(name -> group.tally(name).handled() > 0);
            var entries = pulsar.admin().topics().getInternalStats(group.topic);
            assertThat(entries.numberOfEntries).as("batched").isLessThan(group.checker.published() / 10);
            assertThat(entries.totalSize).as("compressed").isLessThan(group.checker.published() * 100 / 2);
        }
    }
}
