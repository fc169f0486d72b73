package io.entrybuckets.it.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.BacklogQuota;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Each finding comes from a real cause, and a healthy topic has none. The tests on a cluster have those about brokers. */
@ExtendWith(SharedBroker.class)
class DoctorIT {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final AtomicInteger COUNT = new AtomicInteger();

    private final Standalone pulsar;
    private final String namespace = "public/doctor-" + COUNT.incrementAndGet();
    private final String topic = "persistent://" + namespace + "/orders";
    private final Deque<AutoCloseable> consumers = new ArrayDeque<>();

    @AutoClose
    private final PulsarClient client;

    @AutoClose
    private final org.apache.pulsar.client.api.PulsarClient classic;

    DoctorIT(Standalone pulsar) throws Exception {
        this.pulsar = pulsar;
        pulsar.admin().namespaces().createNamespace(namespace);
        pulsar.admin().topics().createNonPartitionedTopic(topic);
        pulsar.enable(topic);
        client = Flavor.OURS.connect(pulsar);
        classic = org.apache.pulsar.client.api.PulsarClient.builder()
                .serviceUrl(pulsar.serviceUrl())
                .build();
    }

    @AfterEach
    void closeConsumers() throws Exception {
        while (!consumers.isEmpty()) {
            consumers.pop().close();
        }
    }

    @Test
    void aCrowdAnUnchangedProducerAndDelayedMessagesShowInStatusToo() throws Exception {
        Checker checker = new Checker(100);
        for (int i = 0; i < 5; i++) {
            assertThat(findings()).isEmpty();
            consumers.push(
                    Worker.start(Worker.consumer(client, topic, "s").subscribe(), checker.consumer("member-" + i)));
        }
        assertThat(awaitFinding("few-buckets")).contains("5 members share 4 buckets", "Add partitions");

        var producer = Publisher.classicProducer(classic, topic)
                .producerName("old-shop")
                .create();
        try (Publisher publisher = new Publisher(producer, checker)) {
            await().atMost(PATIENCE).until(() -> {
                publisher.publish(1_000);
                return findings().containsKey("slow-path");
            });
            assertThat(findings().get("slow-path")).contains("old-shop", "BucketBatcher");
            checker.awaitComplete(PATIENCE);
            for (AutoCloseable worker : consumers) {
                ((Worker) worker).pause();
            }
            producer.newMessage()
                    .key("k")
                    .value(new byte[1])
                    .deliverAfter(1, TimeUnit.HOURS)
                    .send();
            assertThat(awaitFinding("delay-ignored")).contains("1 messages");
        }
        assertThat(Tool.ALONE.run(pulsar.webUrl(), "status", topic).succeeded())
                .containsPattern("SLOW PATH: \\d+% .* old-shop")
                .contains("DELAY IGNORED: 1 messages");
    }

    @Test
    void stockConsumersCountOnlyOnceOursWantTheSubscription() throws Exception {
        consumers.push(KeySharedWorker.consumer(classic, topic, "s")
                .consumerName("forgotten")
                .subscribe());
        assertThat(findings()).isEmpty();

        assertThatThrownBy(Worker.consumer(client, topic, "s")::subscribe)
                .hasMessageContaining("in use by stock consumers");

        assertThat(findings().get("stock-consumers")).contains("forgotten", "EntryBuckets.builder()");
        pulsar.disable(topic);
        assertThat(findings()).containsOnlyKeys("not-enabled");
    }

    @Test
    @BothVersions
    void aStockKeySharedSubscriptionIsNamedOnceItGetsBatchesOfSeveralKeys() throws Exception {
        consumers.push(KeySharedWorker.consumer(classic, topic, "billing").subscribe());
        consumers.push(classic.newConsumer()
                .topic(topic)
                .subscriptionName("in-turn")
                .subscriptionType(SubscriptionType.Failover)
                .subscribe());
        publishBatches("by-key", BatcherBuilder.KEY_BASED);
        assertThat(findings()).isEmpty();

        publishBatches("old-shop", BatcherBuilder.DEFAULT);
        publishBatches("by-key", BatcherBuilder.KEY_BASED);

        assertThat(findings().get("mixed-batches"))
                .contains("billing", "old-shop", "KEY_BASED")
                .doesNotContain("in-turn", "by-key");
    }

    @Test
    @BothVersions
    void lookingCreatesNoTopicAndNoSubscription() throws Exception {
        Reply.to(pulsar, "PUT", "namespaces/" + namespace).assertDone();
        for (String route : List.of("", "/doctor", "/locate", "/peek", "/get", "/tail", "/segments/0")) {
            String query = route + "?key=k&subscription=misspelt";
            Reply.to(pulsar, "GET", Reply.path(topic) + query);
            for (String domain : pulsar.hasScalableTopics() ? List.of("persistent", "topic") : List.of("persistent")) {
                assertThat(Reply.to(pulsar, "GET", domain + "/" + namespace + "/misspelt" + query)
                                .status())
                        .as(query)
                        .isEqualTo(404);
            }
        }

        assertThat(pulsar.admin().topics().getList(namespace)).noneMatch(name -> name.contains("misspelt"));
        assertThat(pulsar.admin().topics().getSubscriptions(topic)).isEmpty();
    }

    private void publishBatches(String name, BatcherBuilder batcher) throws Exception {
        try (var producer = Publisher.classicProducer(classic, topic)
                .producerName(name)
                .batcherBuilder(batcher)
                .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                .create()) {
            for (String key : List.of("a", "b", "a", "b")) {
                producer.newMessage().key(key).value(new byte[1]).sendAsync();
            }
            producer.flush();
        }
    }

    @Test
    @BothVersions
    void aTtlOrAQuotaIsNamedBeforeItCutsALane() throws Exception {
        consumers.push(Worker.consumer(client, topic, "s").subscribe());
        try (var producer = Publisher.classicProducer(classic, topic).create()) {
            producer.newMessage().key("k").value(new byte[600_000]).send();
        }
        assertThat(findings()).doesNotContainKeys("quota", "ttl");

        pulsar.admin()
                .namespaces()
                .setBacklogQuota(
                        namespace,
                        BacklogQuota.builder()
                                .limitSize(1_000_000)
                                .retentionPolicy(BacklogQuota.RetentionPolicy.consumer_backlog_eviction)
                                .build());
        assertThat(awaitFinding("quota")).contains("at 1000000 bytes the backlog quota discards", "set-backlog-quota");
        pulsar.admin().namespaces().setNamespaceMessageTTL(namespace, 12);
        assertThat(awaitFinding("ttl")).contains("discards messages at 12 s", "set-message-ttl");
    }

    private String awaitFinding(String check) {
        return await().atMost(PATIENCE)
                .until(this::findings, found -> found.containsKey(check))
                .get(check);
    }

    private Map<String, String> findings() throws Exception {
        return Reply.to(pulsar, "GET", Reply.path(topic) + "/doctor")
                .json()
                .get("findings")
                .valueStream()
                .collect(
                        Collectors.toMap(finding -> finding.get("check").asText(), JsonNode::toString, String::concat));
    }
}
