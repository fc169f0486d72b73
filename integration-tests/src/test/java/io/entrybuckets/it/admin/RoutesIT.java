package io.entrybuckets.it.admin;

import static io.entrybuckets.it.admin.Reply.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.policies.data.RetentionPolicies;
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

        assertThat(status(topic)).isEqualTo(Reply.JSON.readTree("""
            {"topic": "%1$s", "enabled": true, "segments": [
              {"id": 0, "keyRange": {"start": 0, "end": 65535}, "state": "SEALED", "buckets": 4, "broker": "%2$s",
               "subscriptions": [{"name": "audit", "backlogEntries": 3, "dispatch": "none",
                                  "members": [], "stuckMembers": []}]},
              {"id": 1, "keyRange": {"start": 0, "end": 32767}, "state": "ACTIVE", "buckets": 2, "broker": "%2$s",
               "subscriptions": [{"name": "audit", "backlogEntries": 0, "dispatch": "none",
                                  "members": [], "stuckMembers": []}]},
              {"id": 2, "keyRange": {"start": 32768, "end": 65535}, "state": "ACTIVE", "buckets": 2, "broker": "%2$s",
               "subscriptions": [{"name": "audit", "backlogEntries": 0, "dispatch": "none",
                                  "members": [], "stuckMembers": []}]}]}
            """.formatted(
                        topic, pulsar.broker().id())));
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
    void aRequestThatNamesNoScalableTopicIsToldWhy(String method) throws Exception {
        String missing = pulsar.newTopicName();

        Reply.to(pulsar, method, path(missing)).assertError(404, missing, "does not exist", "scalable-topics create");
        Reply.to(pulsar, method, "topic/nobody/nowhere/x").assertError(404, "does not exist");
        Reply.to(pulsar, method, "persistent/public/default/x")
                .assertError(501, "Classic topics are not supported yet");
        Reply.to(pulsar, method, "queue/public/default/x").assertError(400, "'queue'", "topic://");
        Reply.to(pulsar, method, "topic/a%20b/default/x").assertError(400, "not a topic name");
        Reply.to(pulsar, method, "topic/public/default").assertError(404, "no such route");
        assertThat(pulsar.topics().listScalableTopics("public/default")).doesNotContain(missing);
    }

    @Test
    void aWrongMethodOrSegmentIsToldWhy() throws Exception {
        String topic = pulsar.createDefaultTopic();

        Reply.to(pulsar, "POST", path(topic)).assertError(405, "method");
        Reply.to(pulsar, "GET", path(topic) + "/segments/9").assertError(404, "no segment 9");
        Reply.to(pulsar, "GET", path(topic) + "/segments/first").assertError(404, "no such route");
    }

    @Test
    void aTopicMigratedFromAClassicOneCannotBeEnabled() throws Exception {
        String namespace = "public/migrated";
        String topic = "topic://" + namespace + "/orders";
        String classic = "persistent://" + namespace + "/orders";
        pulsar.admin().namespaces().createNamespace(namespace);
        pulsar.admin().topics().createNonPartitionedTopic(classic);
        // Or Pulsar could prune the empty classic segment while we look.
        pulsar.admin().namespaces().setRetention(namespace, new RetentionPolicies(-1, -1));
        pulsar.topics().migrateToScalable(classic, false);

        Reply.to(pulsar, "PUT", path(topic)).assertError(409, "migrated", "not supported yet");

        assertThat(isEnabled(topic)).isFalse();
        assertThat(status(topic).findValue("error")).isNull();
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
        return PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build();
    }

    private JsonNode status(String topic) throws Exception {
        return Reply.to(pulsar, "GET", path(topic)).json();
    }

    private boolean isEnabled(String topic) throws Exception {
        return status(topic).get("enabled").booleanValue();
    }
}
