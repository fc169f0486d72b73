package io.entrybuckets.it.reads;

import static io.entrybuckets.client.Consistency.atLeast;
import static io.entrybuckets.client.Consistency.eventual;
import static io.entrybuckets.client.Consistency.linearizable;
import static io.entrybuckets.it.reads.Store.assertRefused;
import static io.entrybuckets.it.reads.Store.textOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.ReadException.Reason;
import io.entrybuckets.client.ReadToken;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.Transaction;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.client.api.v5.config.ChunkingPolicy;
import org.apache.pulsar.client.api.v5.config.CompressionPolicy;
import org.apache.pulsar.client.api.v5.config.CompressionType;
import org.apache.pulsar.client.api.v5.config.TransactionPolicy;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads of scalable topics, and what is the same for every kind. */
@ExtendWith(SharedBroker.class)
class ReadsIT {
    /** A value with a versioned schema. */
    public static final class Order {
        public String item;
        public int count;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void keyIsFollowedThroughSplitsAMergeAndAnUnload(boolean indexed, Standalone pulsar) throws Exception {
        try (Store store = Store.scalable(pulsar, 1, indexed)) {
            Map<String, String> expected = new HashMap<>();
            MessageId first = store.put("first", "1");
            ReadToken token = ReadToken.of(store.topic, first);
            for (int round = 0; round < 4; round++) {
                List<CompletableFuture<MessageId>> sends = new ArrayList<>();
                for (int key = 4 * round; key < 24; key++) {
                    expected.put("k" + key, key % 7 == round ? Register.NOTHING : "v" + round);
                    sends.add(store.producer()
                            .async()
                            .newMessage()
                            .key("k" + key)
                            .value(expected.get("k" + key))
                            .send());
                }
                for (var send : sends) {
                    token = token.and(ReadToken.of(store.topic, send.get()));
                }
                List<Long> active = pulsar.activeSegments(store.topic);
                switch (round) {
                    case 0, 1 -> pulsar.topics().splitSegment(store.topic, active.get(0));
                    case 2 -> pulsar.topics().mergeSegments(store.topic, active.get(1), active.get(2));
                    default -> pulsar.admin().namespaces().unload("public/reads");
                }
                for (String key : expected.keySet()) {
                    for (Consistency level :
                            List.of(linearizable(), atLeast(ReadToken.parse(token.toString())), eventual())) {
                        var result = store.reader.get(key, level);
                        assertThat(textOf(result))
                                .as("%s in round %d", key, round)
                                .isEqualTo(expected.get(key));
                        assertThat(result.message().isEmpty())
                                .isEqualTo(expected.get(key).isEmpty());
                    }
                }
            }
            assertThat(store.reader.get("never written").message()).isEmpty();
            assertThat(textOf(store.reader.getById(first, linearizable()))).isEqualTo("1");
        }
    }

    @Test
    void messageComesWithAllThatAConsumerWouldGet(Standalone pulsar) throws Exception {
        try (Store store = Store.scalable(pulsar, 2, true)) {
            Order order = new Order();
            order.item = "tea";
            order.count = 3;
            var producer = store.client
                    .newProducer(Schema.avro(Order.class))
                    .topic(store.topic)
                    .producerName("shop")
                    .compressionPolicy(CompressionPolicy.of(CompressionType.ZSTD))
                    .batchingPolicy(BatchingPolicy.builder()
                            .maxPublishDelay(Duration.ofMillis(200))
                            .build())
                    .create()
                    .async();
            producer.newMessage().key("k").value(new Order()).send();
            var sent = producer.newMessage()
                    .key("k")
                    .value(order)
                    .property("a", "b")
                    .eventTime(Instant.ofEpochMilli(5))
                    .send()
                    .get();
            var reader = EntryBuckets.reader(store.client, Schema.avro(Order.class))
                    .topic(store.topic)
                    .create();

            var tail = reader.tailAsync(linearizable()).get();
            assertThat(tail.messages()).hasSize(1);
            Message<Order> byKey =
                    reader.getAsync("k", atLeast(tail.token())).get().message().orElseThrow();
            for (Message<Order> message : List.of(
                    byKey,
                    tail.messages().get(tail.messages().firstKey()),
                    reader.getByIdAsync(sent, eventual()).get().message().orElseThrow(),
                    reader.getById(byKey.id(), eventual()).message().orElseThrow())) {
                assertThat(message.value()).usingRecursiveComparison().isEqualTo(order);
                assertThat(message.key()).contains("k");
                assertThat(message.properties()).isEqualTo(Map.of("a", "b"));
                assertThat(message.eventTime()).contains(Instant.ofEpochMilli(5));
                assertThat(message.publishTime()).isAfter(Instant.now().minus(Store.PATIENCE));
                assertThat(message.id()).isEqualTo(sent);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyCommittedTransactionsShowAndAtOnce(boolean indexed, Standalone pulsar) throws Exception {
        try (Store store = Store.scalable(pulsar, 1, indexed)) {
            store.put("k", "plain");
            var client = store.own(EntryBuckets.builder()
                    .serviceUrl(pulsar.serviceUrl())
                    .transactionPolicy(
                            TransactionPolicy.builder().timeout(Store.PATIENCE).build())
                    .build());
            var producer =
                    client.newProducer(Schema.string()).topic(store.topic).create();
            Transaction aborted = client.newTransaction();
            Transaction committed = client.newTransaction();
            producer.newMessage()
                    .transaction(aborted)
                    .key("other")
                    .value("aborted")
                    .send();
            producer.newMessage()
                    .transaction(committed)
                    .key("k")
                    .value("committed")
                    .send();
            MessageId hidden = producer.newMessage()
                    .transaction(aborted)
                    .key("k")
                    .value("aborted")
                    .send();
            store.put("behind", "an open transaction");
            assertThat(List.of(store.get("k"), store.get("other"), store.get("behind")))
                    .containsExactly("plain", Register.NOTHING, "an open transaction");
            committed.commit();
            assertThat(store.get("k")).isEqualTo("committed");
            aborted.abort();
            assertThat(List.of(store.get("k"), store.get("other"))).containsExactly("committed", Register.NOTHING);
            assertThat(store.reader.getById(hidden, linearizable()).message()).isEmpty();
        }
    }

    @Test
    void readsReachNoConsumerAndLeaveNoBacklogEvenAtTheEndOfASealedSegment(Standalone pulsar) throws Exception {
        try (Store store = Store.scalable(pulsar, 1, false)) {
            var stock = store.own(org.apache.pulsar.client.api.v5.PulsarClient.builder()
                    .serviceUrl(pulsar.serviceUrl())
                    .build());
            var consumers = List.of(
                    stock.newStreamConsumer(Schema.string())
                            .topic(store.topic)
                            .subscriptionName("stock")
                            .subscribe(),
                    store.client
                            .newStreamConsumer(Schema.string())
                            .topic(store.topic)
                            .subscriptionName("ours")
                            .subscribe());
            for (String value : List.of("in the parent", "in a child")) {
                store.put("k", value);
                assertThat(List.of(store.get("k"), store.get("k"))).containsOnly(value);
                for (var consumer : consumers) {
                    Message<String> message = consumer.receive(Store.PATIENCE);
                    assertThat(message.value()).isEqualTo(value);
                    consumer.acknowledgeCumulative(message.id());
                }
                pulsar.topics()
                        .splitSegment(
                                store.topic, pulsar.activeSegments(store.topic).get(0));
            }
            assertThat(store.get("k")).isEqualTo("in a child");
            await().atMost(Store.PATIENCE).until(() -> pulsar.backlog(store.topic, "ours") == 0);
        }
    }

    @Test
    void keyAndTokenOutliveAMigration(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 2, false)) {
            store.put("kept", "classic");
            ReadToken token = ReadToken.of(store.topic, store.put("changed", "classic"));
            assertThat(store.get("changed")).isEqualTo("classic");
            pulsar.topics().migrateToScalable(store.topic, /* force= */ false);
            store.put("changed", "scalable");
            TopicReader<String> renamed = store.readerOf(store.topic.replace("persistent://", "topic://"))
                    .create();
            assertThat(textOf(renamed.get("kept", atLeast(token)))).isEqualTo("classic");
            assertThat(List.of(store.get("kept"), store.get("changed"))).containsExactly("classic", "scalable");
        }
    }

    @Test
    void chunkedMessageLargerThanAFrameComesWhole(Standalone pulsar) throws Exception {
        try (Store store = Store.scalable(pulsar, 1, true)) {
            byte[] value = new byte[7 << 20];
            new Random(1).nextBytes(value);
            MessageId id = store.client
                    .newProducer(Schema.bytes())
                    .topic(store.topic)
                    .batchingPolicy(BatchingPolicy.ofDisabled())
                    .compressionPolicy(CompressionPolicy.of(CompressionType.LZ4))
                    .chunkingPolicy(ChunkingPolicy.builder()
                            .enabled(true)
                            .chunkSize(1 << 20)
                            .build())
                    .create()
                    .newMessage()
                    .key("k")
                    .value(value)
                    .send();
            var reader = EntryBuckets.reader(store.client, Schema.bytes())
                    .topic(store.topic)
                    .timeout(Store.PATIENCE)
                    .create();
            assertThat(Arrays.equals(reader.get("k").message().orElseThrow().value(), value))
                    .isTrue();
            assertThat(reader.getById(id, eventual()).message().orElseThrow().size())
                    .isEqualTo(value.length);
        }
    }

    @Test
    @BothVersions
    void mistakesAreRefusedByName(Standalone pulsar) throws Exception {
        try (Store store = Store.any(pulsar, false);
                Store other = Store.any(pulsar, false)) {
            ReadToken foreign = other.reader.get("k").token();
            String otherName = other.topic.substring(other.topic.indexOf("public"));
            assertRefused(() -> store.reader.get("k", atLeast(foreign)), Reason.FOREIGN_TOKEN, otherName);
            assertRefused(
                    () -> EntryBuckets.keyed(store.client
                                    .newStreamConsumer(Schema.string())
                                    .topic(store.topic)
                                    .subscriptionName("s"))
                            .notBefore(foreign)
                            .subscribe(),
                    Reason.FOREIGN_TOKEN,
                    otherName);
            assertThatThrownBy(() -> ReadToken.parse("nonsense")).hasMessageContaining("token is malformed");
            assertThatThrownBy(() -> ReadToken.of(store.topic, MessageId.earliest()))
                    .hasMessageContaining("names no message");
            assertThatThrownBy(() ->
                            store.readerOf(store.topic + "-absent").create().get("k"))
                    .isInstanceOf(PulsarClientException.NotFoundException.class);

            String stock = pulsar.createTopic(1, 4);
            TopicReader<String> reader = store.readerOf(stock).create();
            assertRefused(() -> reader.get("k"), Reason.NOT_ENABLED, "entry-buckets enable " + stock);
            pulsar.enable(stock);
            assertThat(reader.get("k").message()).isEmpty();
            reader.close();
            assertThatThrownBy(() -> reader.get("k")).isInstanceOf(PulsarClientException.AlreadyClosedException.class);
        }
    }
}
