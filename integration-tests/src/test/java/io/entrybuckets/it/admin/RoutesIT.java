package io.entrybuckets.it.admin;

import static io.entrybuckets.it.admin.Reply.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SharedBroker.class)
class RoutesIT {
    private final Standalone pulsar;

    RoutesIT(Standalone pulsar) {
        this.pulsar = pulsar;
    }

    @Test
    void enableAndDisableCanBeRepeatedAndTouchNothingElse() throws Exception {
        String topic = pulsar.newTopicName();
        pulsar.topics().createScalableTopic(topic, 1, Map.of("team", "billing"));
        String neighbour = pulsar.createDefaultTopic();
        assertThat(isEnabled(topic)).isFalse();

        for (String method : List.of("DELETE", "PUT", "PUT", "DELETE", "DELETE")) {
            Reply.to(pulsar, method, path(topic)).assertDone();
            assertThat(isEnabled(topic)).isEqualTo(method.equals("PUT"));
            assertThat(isEnabled(neighbour)).isFalse();
        }
        assertThat(pulsar.topics().getMetadata(topic).getProperties()).isEqualTo(Map.of("team", "billing"));
    }

    @Test
    void statusFollowsASplitAndTheTopicStaysEnabled() throws Exception {
        String topic = pulsar.createEnabledTopic(1, 4);
        pulsar.topics().createSubscription(topic, "audit", ScalableSubscriptionType.STREAM);
        publishThreeEntries(topic);

        pulsar.topics().splitSegment(topic, 0);

        JsonNode status = status(topic);
        assertThat(status.get("enabled").booleanValue()).isTrue();
        assertThat(status.findValuesAsText("broker"))
                .containsOnly(pulsar.broker().id());
        assertThat(status.get("segments"))
                .extracting(segment -> Stream.of(
                                "/id",
                                "/keyRange/start",
                                "/keyRange/end",
                                "/state",
                                "/buckets",
                                "/subscriptions/0/name",
                                "/subscriptions/0/backlogEntries",
                                "/subscriptions/0/dispatch")
                        .map(field -> segment.at(field).asText())
                        .collect(Collectors.joining(" ")))
                .containsExactly(
                        "0 0 65535 SEALED 4 audit 3 none",
                        "1 0 32767 ACTIVE 2 audit 0 none",
                        "2 32768 65535 ACTIVE 2 audit 0 none");
    }

    @Test
    void aStockConsumerIsShownAsStock() throws Exception {
        String topic = pulsar.createEnabledTopic(1, 4);
        try (PulsarClient client = stockClient();
                var consumer = Worker.consumer(client, topic, "old")
                        .consumerName("legacy")
                        .subscribe()) {
            await().until(() -> status(topic).findValue("consumerName") != null);

            JsonNode subscription = status(topic).at("/segments/0/subscriptions/0");
            assertThat(subscription.get("dispatch").asText()).isEqualTo("stock");
            assertThat(subscription.get("type").asText()).isEqualTo("Exclusive");
            assertThat(subscription.at("/members/0/consumerName").asText()).startsWith(consumer.consumerName());
            assertThat(subscription.findValue("memberId")).isNull();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a b", "größe:100%", "a?b#c"})
    void aNameThatNeedsEncodingMeansTheSameTopic(String localName) throws Exception {
        String topic = pulsar.newTopicName() + localName;
        pulsar.topics().createScalableTopic(topic, 1);

        Reply.to(pulsar, "PUT", path(topic)).assertDone();

        assertThat(isEnabled(topic)).isTrue();
        assertThat(status(topic).get("topic").asText()).isEqualTo(topic);
        assertThat(status(topic).findValue("error")).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "PUT", "DELETE"})
    void aRequestThatNamesNoTopicIsToldWhy(String method) throws Exception {
        String missing = pulsar.newTopicName();

        Reply.to(pulsar, method, path(missing)).assertError(404, missing, "does not exist", "scalable-topics create");
        Reply.to(pulsar, method, "topic/nobody/nowhere/x").assertError(404, "does not exist");
        Reply.to(pulsar, method, "persistent/public/default/absent")
                .assertError(404, "does not exist", "topics create");
        Reply.to(pulsar, method, "persistent/public/default/x-partition-1").assertError(400, "name the whole topic");
        Reply.to(pulsar, method, "namespaces/public/absent").assertError(404, "Namespace public/absent does not exist");
        Reply.to(pulsar, method, "queue/public/default/x").assertError(400, "'queue'", "topic://");
        Reply.to(pulsar, method, "topic/a%20b/default/x").assertError(400, "not a namespace");
        Reply.to(pulsar, method, "topic/public/default").assertError(404, "no such route");
        assertThat(pulsar.topics().listScalableTopics("public/default")).doesNotContain(missing);
    }

    @Test
    void aWrongMethodOrSegmentIsToldWhy() throws Exception {
        String topic = pulsar.createDefaultTopic();

        Reply.to(pulsar, "POST", path(topic)).assertError(405, "method");
        Reply.to(pulsar, "GET", path(topic) + "/segments/9").assertError(404, "no segment 9");
        Reply.to(pulsar, "GET", path(topic) + "/segments/first").assertError(400, "not a segment");
    }

    @BothVersions
    @Test
    void anEnabledNamespaceCoversItsPresentAndFutureTopics() throws Exception {
        String namespace = "public/whole";
        String before = "persistent://" + namespace + "/before";
        String after = (pulsar.hasScalableTopics() ? "topic://" : "persistent://") + namespace + "/after";
        pulsar.admin().namespaces().createNamespace(namespace);
        pulsar.admin().topics().createPartitionedTopic(before, 2);
        assertThat(Tool.ALONE.run(pulsar.webUrl(), "list", namespace).succeeded())
                .isEqualTo("No topic is enabled.\n");

        Tool.PULSAR_ADMIN
                .run(pulsar.webUrl(), "enable", "--namespace", namespace)
                .succeeded();
        if (pulsar.hasScalableTopics()) {
            pulsar.createTopic(after, 1, 4);
        } else {
            pulsar.admin().topics().createNonPartitionedTopic(after);
        }

        try (PulsarClient client = Flavor.OURS.connect(pulsar)) {
            Worker.consumer(client, after, "s").subscribe().close();
        }
        assertThat(Tool.ALONE.run(pulsar.webUrl(), "list", namespace).succeeded())
                .startsWith(after + "\n" + before + "\nNew topics");
        pulsar.disable(before);
        assertThat(Reply.to(pulsar, "GET", "namespaces/" + namespace).json().get("topics"))
                .extracting(JsonNode::asText)
                .containsExactly(after);
        Reply.to(pulsar, "DELETE", "namespaces/" + namespace).assertDone();
        assertThat(isEnabled(after)).isFalse();
    }

    private void publishThreeEntries(String topic) throws Exception {
        try (PulsarClient client = stockClient();
                var producer = client.newProducer(Schema.bytes()).topic(topic).create()) {
            for (int i = 0; i < 3; i++) {
                producer.newMessage().key("key").value(new byte[1]).send();
            }
        }
    }

    private PulsarClient stockClient() throws Exception {
        return Flavor.STOCK.connect(pulsar);
    }

    private JsonNode status(String topic) throws Exception {
        return Reply.to(pulsar, "GET", path(topic)).json();
    }

    private boolean isEnabled(String topic) throws Exception {
        return status(topic).get("enabled").booleanValue();
    }
}
