package io.entrybuckets.it.reads;

import static io.entrybuckets.client.Consistency.atLeast;
import static io.entrybuckets.client.Consistency.linearizable;
import static io.entrybuckets.it.reads.Store.textOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Cluster;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.config.ConnectionPolicy;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What the levels promise while segments change hands. */
@Tag("slow")
class ClusterReadsIT {
    private static final String PROVED = "topic://public/default/proved";
    private static final String UNPROVED = "topic://public/default/unproved";

    private static Cluster cluster;

    @BeforeAll
    static void start() throws Exception {
        cluster = Cluster.builder()
                .setting("defaultRetentionTimeInMinutes", -1)
                .setting("defaultRetentionSizeInMB", -1)
                // A frozen broker's connections must outlast the freeze.
                .setting("keepAliveIntervalSeconds", 300)
                .withExternalListener()
                .start();
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.close();
    }

    private static PulsarClient clientOf(Broker broker) throws Exception {
        return EntryBuckets.builder()
                .serviceUrl(broker.serviceUrl())
                .operationTimeout(Store.PATIENCE)
                .connectionPolicy(ConnectionPolicy.builder()
                        .keepAliveInterval(Duration.ofMinutes(5))
                        .build())
                .build();
    }

    private static void put(Broker through, String topic, String value) throws Exception {
        try (PulsarClient client = clientOf(through)) {
            client.newProducer(Schema.string())
                    .topic(topic)
                    .create()
                    .newMessage()
                    .key("k")
                    .value(value)
                    .send();
        }
    }

    /**
     * One freeze for two topics. The control is read at a token that the old owner has, which takes every step of a
     * linearizable read but the proof.
     */
    @Test
    void thawedOwnerGivesTheStaleValueOnlyWithoutItsProof() throws Exception {
        Broker frozen = cluster.brokers().get(0);
        Broker successor = cluster.other(frozen);
        List<String> topics = List.of(PROVED, UNPROVED);
        for (String topic : topics) {
            cluster.createTopic(topic, 1, 4);
            cluster.enable(topic);
            cluster.move(topic, 0, frozen);
            put(frozen, topic, "stale");
        }
        try (PulsarClient client = clientOf(frozen)) {
            List<TopicReader<String>> readers = new ArrayList<>();
            for (String topic : topics) {
                readers.add(EntryBuckets.reader(client, Schema.string())
                        .topic(topic)
                        .timeout(Store.PATIENCE)
                        .create());
                assertThat(textOf(readers.get(readers.size() - 1).get("k", linearizable())))
                        .isEqualTo("stale");
                assertThat(cluster.owner(topic, 0)).isEqualTo(frozen);
            }
            Consistency unproved = atLeast(readers.get(1).get("k").token());
            List<CompletableFuture<String>> reads;
            frozen.freeze();
            try {
                await().atMost(Store.PATIENCE)
                        .until(() ->
                                !successor.admin().brokers().getActiveBrokers().contains(frozen.id()));
                for (String topic : topics) {
                    put(successor, topic, "newer");
                }
                // These wait in the old owner's socket, so it reads them before it learns that it has been replaced.
                reads = List.of(
                        readers.get(0).getAsync("k", linearizable()).thenApply(Store::textOf),
                        readers.get(1).getAsync("k", unproved).thenApply(Store::textOf));
            } finally {
                frozen.thaw();
            }
            assertThat(reads.get(0).get()).isEqualTo("newer");
            assertThat(reads.get(1).get()).isEqualTo("stale");
        } finally {
            frozen.kill();
            frozen.start();
        }
    }

    @Test
    void eitherBrokerAnswersOverHttpFromAParentOnTheOther() throws Exception {
        try (Store store = Store.scalable(cluster, 1, false)) {
            store.put("k", "v");
            cluster.topics().splitSegment(store.topic, 0);
            for (Broker broker : cluster.brokers()) {
                cluster.move(store.topic, 0, cluster.other(broker));
                var reply = broker.http("GET", store.route("/get?key=k&consistency=linearizable"));
                assertThat(reply.body()).contains("\"value\":\"dg==\"");
            }
        }
    }

    @Test
    void redirectStaysOnTheListenerThatTheCallerCameBy() throws Exception {
        try (Store store = Store.scalable(cluster, 1, false)) {
            store.put("k", "v");
            Broker owner = cluster.owner(store.topic, 0);
            Broker other = cluster.other(owner);
            String segment = store.route("/segments/0");
            assertThat(fetch(other.webUrl() + segment)
                            .headers()
                            .firstValue("Location")
                            .orElseThrow())
                    .startsWith(owner.webUrl() + segment);
            String outside = fetch(other.externalWebUrl() + segment)
                    .headers()
                    .firstValue("Location")
                    .orElseThrow();
            assertThat(outside).startsWith(owner.externalWebUrl() + segment);
            assertThat(fetch(outside).statusCode()).isEqualTo(200);
            assertThat(fetch(other.externalWebUrl() + store.route("/get?key=k")).body())
                    .contains("dg==");
        }
    }

    private static HttpResponse<String> fetch(String url) throws Exception {
        return HttpClient.newHttpClient()
                .send(HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void historyThroughSplitsUnloadsAndAKillKeepsEveryLevelsPromise() throws Exception {
        try (Store store = Store.scalable(cluster, 1, true)) {
            String topic = store.topic;
            Broker victim = cluster.brokers().get(1);
            List<Executable> faults = List.of(
                    () -> cluster.topics().splitSegment(topic, 0),
                    () -> cluster.admin().namespaces().unload("public/reads"),
                    () -> cluster.topics().splitSegment(topic, 1),
                    () -> cluster.move(topic, 2, cluster.other(cluster.owner(topic, 2))),
                    () -> cluster.topics().mergeSegments(topic, 3, 4),
                    () -> cluster.move(topic, 5, victim),
                    victim::kill,
                    () -> cluster.topics().splitSegment(topic, 5),
                    () -> cluster.admin().namespaces().unload("public/reads"));
            History history = new History(store);
            try {
                history.awaitReads(1_000);
                for (Executable fault : faults) {
                    Assertions.assertDoesNotThrow(fault);
                    history.awaitReads(1_000);
                }
            } finally {
                history.stop();
                if (!victim.isAlive()) {
                    victim.start();
                }
            }
            history.check();
            System.out.printf(
                    "Checked %s writes, and %s eventual, %s at-least and %s linearizable reads%n",
                    history.writes, history.eventualReads, history.atLeastReads, history.linearizableReads);
        }
    }
}
