package io.entrybuckets.it.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
@ExtendWith(SharedBroker.class)
class QuorumReadIT {

    @Test
    void printsTheMergedStreamAndGoesOnFromItsCheckpoint(Standalone pulsar, @TempDir Path directory) throws Exception {
        List<String> topics = List.of(pulsar.createTopic(1, 4), pulsar.createTopic(1, 4));
        Path conf = Files.writeString(
                directory.resolve("quorum.conf"), """
                threshold = 2
                subscription = audit
                checkpoint = audit.checkpoint
                cluster.a.url = %1$s/
                cluster.a.topic = %2$s
                cluster.b.url = %1$s
                cluster.b.topic = %3$s
                """.formatted(pulsar.serviceUrl(), topics.get(0), topics.get(1)));
        WriterSlot slot;
        try (PulsarClient client = Flavor.STOCK.connect(pulsar);
                Producer<byte[]> stranger =
                        client.newProducer(Schema.bytes()).topic(topics.get(1)).create();
                QuorumProducer<byte[]> producer = QuorumProducer.builder(
                                Schema.bytes(),
                                new Quorum<>(
                                        Map.of(
                                                "a",
                                                new ClusterTopic(client, topics.get(0)),
                                                "b",
                                                new ClusterTopic(client, topics.get(1))),
                                        2),
                                "writer")
                        .create()) {
            stranger.newMessage().value(new byte[1]).send();
            slot = producer.newMessage()
                    .key("k")
                    .value("one\u001b".getBytes(UTF_8))
                    .send()
                    .get()
                    .slot();
            producer.newMessage()
                    .key("k")
                    .value(new byte[] {-1})
                    .property("p", "q")
                    .send()
                    .get();
        }

        String start = "{\"event\":\"message\",\"slot\":\"" + slot + "\",";
        assertThat(readOne(pulsar, conf))
                .hasSize(3)
                .startsWith("{\"event\":\"configured\",\"clusters\":[\"a\",\"b\"],\"threshold\":2}")
                .anyMatch(line -> line.startsWith("{\"event\":\"rejected\",\"cluster\":\"b\""))
                .endsWith(start + "\"offset\":0,\"key\":\"k\",\"value\":\"one\\u001B\"}");
        assertThat(readOne(pulsar, conf))
                .endsWith(start + "\"offset\":1,\"key\":\"k\",\"valueBase64\":\"/w==\",\"properties\":{\"p\":\"q\"}}");
    }

    @Test
    void aMisspeltTopicEndsTheCommandAndIsNotCreated(Standalone pulsar, @TempDir Path directory) throws Exception {
        String topic = pulsar.createTopic(1, 4);
        Path conf = Files.writeString(directory.resolve("quorum.conf"), """
                threshold = 2
                subscription = audit
                cluster.a.url = %1$s
                cluster.a.topic = %2$s
                cluster.b.url = %1$s
                cluster.b.topic = %2$sx
                """.formatted(pulsar.serviceUrl(), topic));

        Tool.Output output = Tool.ALONE.run(pulsar.webUrl(), "quorum-read", "--config", conf.toString());

        assertThat(output.exitCode()).isEqualTo(3);
        assertThat(output.err())
                .contains("b has no " + topic + "x", "quorum.conf")
                .hasLineCount(1);
        assertThat(pulsar.topics().listScalableTopics("public/default"))
                .contains(topic)
                .doesNotContain(topic + "x");
    }

    private static List<String> readOne(Standalone pulsar, Path conf) throws Exception {
        return Tool.ALONE
                .run(pulsar.webUrl(), "quorum-read", "--config", conf.toString(), "--max-messages", "1")
                .succeeded()
                .lines()
                .toList();
    }
}
