package io.entrybuckets.it.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Which message {@code skip} may discard while a consumer runs. {@link ActionsIT} has retries, and no consumer. */
@ExtendWith(SharedBroker.class)
@Tag("slow")
class SkipIT {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Standalone pulsar;
    private final String topic;

    @AutoClose
    private final PulsarClient client;

    SkipIT(Standalone pulsar) throws Exception {
        this.pulsar = pulsar;
        topic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        client = Flavor.OURS.connect(pulsar);
    }

    @Test
    void aMessageThatIsOnlyNextInLineIsKept() throws Exception {
        try (StreamConsumer<byte[]> consumer =
                Worker.consumer(client, topic, "s").subscribe()) {
            publish("c1086", "c7");
            String position = ActionsIT.positionOf(peek().get("message"));

            Reply.to(pulsar, "PUT", Reply.path(topic) + "/segments/0/skip?subscription=s&key=c7&position=" + position)
                    .assertError(409, "is not stuck");
            skip("c7", "--yes").assertFailure(1, "No stuck message");
            skip("c1086", "--yes", "--position", position).assertFailure(1, "No stuck message");

            assertThat(consumer.receive(PATIENCE).key()).contains("of c1086");
        }
    }

    @Test
    void anotherKeysStuckMessageGoesOnlyByItsPosition() throws Exception {
        try (StreamConsumer<byte[]> consumer =
                Worker.consumer(client, topic, "s").subscribe()) {
            publish("c1086", "c7", "c8");
            assertThat(consumer.receive(PATIENCE).key()).contains("of c1086");
            assertThat(consumer.receive(PATIENCE).key()).contains("of c7");
            String position = ActionsIT.positionOf(awaitStuck().get("message"));

            Tool.Output refused = skip("c7", "--yes");
            assertThat(refused.exitCode()).isEqualTo(9);
            assertThat(refused.err()).contains("has another key", "--position " + position);
            assertThat(skip("c7", "--yes", "--position", position).succeeded()).contains("Skipped message " + position);

            assertThat(awaitStuck().at("/message/key").asText()).isEqualTo("of c7");
            assertThat(skip("c7", "--yes").succeeded()).contains("Skipped message");
            assertThat(consumer.receive(PATIENCE).key()).contains("of c8");
        }
    }

    private JsonNode awaitStuck() {
        return await().atMost(PATIENCE)
                .until(this::peek, peeked -> peeked.path("stuck").asText().equals("YES"));
    }

    private JsonNode peek() throws Exception {
        return Reply.to(pulsar, "GET", Reply.path(topic) + "/peek?subscription=s&key=c7")
                .json();
    }

    private Tool.Output skip(String key, String... flags) throws Exception {
        return Tool.ALONE.run(
                pulsar.webUrl(),
                Stream.concat(Stream.of("skip", topic, "--key", key), Stream.of(flags))
                        .toArray(String[]::new));
    }

    /** The ordering key is the one that counts. */
    private void publish(String... orderingKeys) throws Exception {
        try (var classic = org.apache.pulsar.client.api.PulsarClient.builder()
                        .serviceUrl(pulsar.serviceUrl())
                        .build();
                var producer = Publisher.classicProducer(classic, topic).create()) {
            for (String key : orderingKeys) {
                producer.newMessage()
                        .key("of " + key)
                        .orderingKey(key.getBytes(UTF_8))
                        .value(new byte[1])
                        .send();
            }
        }
    }
}
