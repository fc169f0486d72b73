package io.entrybuckets.it.admin;

import static io.entrybuckets.it.admin.Reply.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(SharedBroker.class)
class CommandsIT {
    private final Standalone pulsar;
    private final String url;

    CommandsIT(Standalone pulsar) {
        this.pulsar = pulsar;
        this.url = pulsar.webUrl();
    }

    @ParameterizedTest
    @EnumSource
    void aTopicIsEnabledDescribedAndDisabledUnderAnyOfItsNames(Tool tool) throws Exception {
        String topic = pulsar.createTopic(2, 4);
        String shortName = TopicName.get(topic).getLocalName();

        assertThat(tool.run(url, "enable", shortName).succeeded())
                .isEqualTo("Enabled entry-buckets on " + topic + ".\n");
        assertThat(status(topic).get("enabled").booleanValue()).isTrue();

        assertThat(tool.run(url, "status", "public/default/" + shortName).succeeded())
                .startsWith(topic + " is enabled.")
                .containsPattern("1 +8000-ffff +ACTIVE +4 +" + pulsar.broker().id());
        assertThat(Reply.JSON.readTree(tool.run(url, "status", "--json", topic).succeeded()))
                .isEqualTo(status(topic));

        assertThat(tool.run(url, "disable", topic).succeeded()).startsWith("Disabled");
        assertThat(status(topic).get("enabled").booleanValue()).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void aMissingTopicIsOneSentence(Tool tool) throws Exception {
        tool.run(url, "enable", "absent").assertFailure(3, "topic://public/default/absent does not exist", "create");
    }

    @ParameterizedTest
    @EnumSource
    void anUnreachableBrokerIsOneSentence(Tool tool) throws Exception {
        try (Socket notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String down = "http://127.0.0.1:" + notListening.getLocalPort();

            tool.run(down, "status", "orders").assertFailure(5, "Cannot reach a broker at " + down, "--admin-url");
        }
    }

    @ParameterizedTest
    @EnumSource
    void helpHasAnExample(Tool tool) throws Exception {
        assertThat(tool.run(url, "status", "--help").succeeded()).contains("Example: entry-buckets status", "--json");
    }

    @Test
    void watchPrintsUntilItIsEnded() throws Exception {
        String topic = pulsar.createTopic(1, 4);

        try (Tool.Running watch = Tool.ALONE.start(url, List.of(), "status", "--watch", topic)) {
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> Files.readString(watch.out()).contains("is not enabled"));
            pulsar.enable(topic);
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> Files.readString(watch.out()).contains("is enabled"));
        }
    }

    @Test
    void aConsumersNameStaysTextInTheTerminal() throws Exception {
        String topic = pulsar.createTopic(1, 4);
        try (PulsarClient client = Flavor.STOCK.connect(pulsar);
                var consumer = Worker.consumer(client, topic, "sub")
                        .consumerName("a\033[1m\nb")
                        .subscribe()) {
            await().until(() -> status(topic).findValue("consumerName") != null);

            assertThat(Tool.ALONE.run(url, "status", topic).succeeded())
                    .contains("a\\u001b[1m\\u000ab")
                    .doesNotContain("\033");
            String json = Tool.ALONE.run(url, "status", "--json", topic).succeeded();
            assertThat(json).doesNotContain("\033");
            assertThat(Reply.JSON.readTree(json).findValue("consumerName").asText())
                    .startsWith(consumer.consumerName());
        }
    }

    private JsonNode status(String topic) throws Exception {
        return Reply.to(pulsar, "GET", path(topic)).json();
    }
}
