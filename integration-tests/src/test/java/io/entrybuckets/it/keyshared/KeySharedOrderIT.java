package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.BucketBatcher;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.Keys;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.it.admin.Tool;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.ProducerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unchanged Key_Shared consumers keep key order with batching on. */
@BothVersions
@ExtendWith(SharedBroker.class)
class KeySharedOrderIT {
    @Test
    void liveSubscriptionIsTakenOverAndGivenBack(Standalone pulsar) throws Exception {
        try (Team team = new Team(pulsar, 2)) {
            team.join("a");
            team.join("b");
            try (Publisher unbatched =
                    team.publisher(team.producer().enableBatching(false)).start(300)) {
                team.awaitWork("a", "b");
                pulsar.enableKeyShared(team.topic);
                team.awaitDispatch("entry-buckets", 2);
                team.awaitWork("a", "b");
            }

            try (Publisher batching = team.publisher(team.producer()).start(2_000)) {
                team.checker.awaitFirstDeliveries(team.checker.published() + 1_000, Team.PATIENCE);
                var refusal = team.http("PUT", "?keyShared=false");
                assertThat(refusal.statusCode()).isEqualTo(409);
                assertThat(refusal.body()).contains("batches of several keys");
            }

            try (Publisher unbatched =
                    team.publisher(team.producer().enableBatching(false)).start(300)) {
                team.checker.awaitCaughtUp(Team.PATIENCE);
                var done = team.http("PUT", "?keyShared=false");
                assertThat(done.statusCode()).as(done.body()).isEqualTo(204);
                team.awaitDispatch("stock", 2);
                team.awaitWork("a", "b");
            }
            team.finish().assertCompleteAndOrdered();
        }
    }

    @Test
    void givingBackWaitsForAMixedBatchAndNotForADelayedMessage(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = team.own(team.consumer("a").subscribe());
            team.own(team.producer().create())
                    .newMessage()
                    .value(new byte[1])
                    .deliverAfter(7, TimeUnit.DAYS)
                    .send();
            team.sendBatch(0, 50);
            var messages = Team.next(consumer, 50);
            assertThat(team.http("PUT", "?keyShared=false").body()).contains("still holds batches of several keys");

            for (var message : messages.values()) {
                consumer.acknowledge(message);
            }

            assertThat(team.http("PUT", "?keyShared=false").statusCode()).isEqualTo(204);
            team.awaitDispatch("stock", 1);
            await().atMost(Team.PATIENCE)
                    .until(() ->
                            team.stats().getMsgDelayed() == 1 && team.stats().getMsgBacklog() == 1);
        }
    }

    @Test
    void disableAlwaysWorksAndSaysWhatItMayReorder(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = team.own(team.consumer("a").subscribe());
            team.sendBatch(0, 50);
            Team.next(consumer, 50);

            var answer = team.http("DELETE", "");

            assertThat(answer.statusCode()).isEqualTo(204);
            assertThat(answer.headers().firstValue("Entry-Buckets-Warning"))
                    .get()
                    .asString()
                    .contains("order");
            team.awaitDispatch("stock", 1);
            assertThat(Team.next(consumer, 50)).hasSize(50);
        }
    }

    @Test
    void namespaceIsServedButForItsExceptions(Standalone pulsar) throws Exception {
        try (Team team = new Team(pulsar, 0)) {
            String route = "/admin/v2/entry-buckets/namespaces/" + team.namespace;
            team.join("a");
            assertThat(pulsar.broker().http("PUT", route + "?keyShared=true").statusCode())
                    .isEqualTo(204);
            team.awaitDispatch("entry-buckets", 1);

            assertThat(Tool.ALONE
                            .run(
                                    pulsar.webUrl(),
                                    "enable",
                                    team.topic,
                                    "--no-key-shared",
                                    "--subscription",
                                    Team.SUBSCRIPTION)
                            .succeeded())
                    .contains("Pulsar's own dispatcher");
            team.awaitDispatch("stock", 1);
            assertThat(team.http("PUT", "?keyShared=true&subscription=" + Team.SUBSCRIPTION)
                            .statusCode())
                    .isEqualTo(204);
            team.awaitDispatch("entry-buckets", 1);
            assertThat(pulsar.broker().http("PUT", route + "?keyShared=false").statusCode())
                    .isEqualTo(204);
            team.awaitDispatch("stock", 1);
        }
    }

    @Test
    void everyKindOfProducerKeepsOrderAndNothingRepeatsThroughJoinsAndLeaves(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            List<ProducerBuilder<byte[]>> producers = new ArrayList<>(List.of(
                    team.producer().batcherBuilder(BatcherBuilder.KEY_BASED),
                    team.producer().batcherBuilder(BucketBatcher.create()),
                    team.producer().enableBatching(false)));
            Stream.of(CompressionType.values())
                    .forEach(type -> producers.add(team.producer().compressionType(type)));
            Deque<KeySharedWorker> workers = new ArrayDeque<>(List.of(team.joinToLeave("a"), team.joinToLeave("b")));

            for (ProducerBuilder<byte[]> producer : producers) {
                try (Publisher publisher = team.publisher(producer).start(1_500)) {
                    String name = "c" + producers.indexOf(producer);
                    workers.add(team.joinToLeave(name));
                    team.awaitWork(name);
                    workers.remove().close();
                    team.awaitWork(name);
                }
            }
            try (Publisher chunking = team.publisher(
                    team.producer().enableBatching(false).enableChunking(true).chunkMaxMessageSize(2_000))) {
                chunking.payloadBytes(5_000).start(200);
                team.join("d");
                team.awaitWork("d");
            }

            team.finish().assertExactlyOnce().assertOneAtATime(0);
        }
    }

    @Test
    void orderingAndBinaryKeysStayTogetherAndKeylessMessagesSpread(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Map<String, Set<String>> takers = new ConcurrentHashMap<>();
            CountDownLatch left = new CountDownLatch(3_000);
            for (String name : List.of("a", "b", "c")) {
                team.own(team.consumer(name)
                        .messageListener((consumer, message) -> {
                            takers.computeIfAbsent(
                                            new String(message.getData(), UTF_8), key -> ConcurrentHashMap.newKeySet())
                                    .add(name);
                            consumer.acknowledgeAsync(message);
                            left.countDown();
                        })
                        .subscribe());
            }
            Producer<byte[]> producer =
                    team.own(team.producer().batchingMaxMessages(30).create());

            for (int n = 0; n < 1_000; n++) {
                byte[] key = {(byte) 0xff, (byte) (n % 20)};
                producer.newMessage()
                        .key("other-" + n)
                        .orderingKey(key)
                        .value(("ordering-" + n % 20).getBytes(UTF_8))
                        .sendAsync();
                producer.newMessage()
                        .keyBytes(key)
                        .value(("binary-" + n % 20).getBytes(UTF_8))
                        .sendAsync();
                producer.newMessage().value("keyless".getBytes(UTF_8)).sendAsync();
            }

            assertThat(left.await(Team.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
            assertThat(takers.remove("keyless")).hasSize(3);
            assertThat(takers.values()).hasSize(40).allMatch(names -> names.size() == 1);
            team.awaitNoBacklog();
        }
    }

    @Test
    void stuckConsumerDelaysOnlyItsOwnKeysAndAJoinPausesOnlyThoseThatMove(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> stuck =
                    team.own(team.consumer("stuck").receiverQueueSize(10).subscribe());
            team.join("a");
            Set<Integer> ofA = keysOf(team, "a");
            assertThat(ofA.size()).isBetween(Team.KEYS / 3, 2 * Team.KEYS / 3);
            Publisher publisher = team.publisher(team.producer());
            publisher.publish(100 * Team.KEYS);
            team.checker.awaitFirstDeliveries(100L * ofA.size(), Team.PATIENCE);

            team.join("b");
            publisher.publish(100 * Team.KEYS);
            team.checker.awaitFirstDeliveries(200L * ofA.size(), Team.PATIENCE);
            assertThat(team.tally("b").keys()).isNotEmpty().isSubsetOf(ofA);

            stuck.close();
            team.finish().assertExactlyOnce();
        }
    }

    @Test
    void movingToOurClientIsARollingUpdateBothWays(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            var ours = team.ourClient();
            List<AutoCloseable> stock = List.of(team.joinToLeave("s0"), team.joinToLeave("s1"));
            List<AutoCloseable> members = new ArrayList<>();
            Publisher publisher = team.publisher(team.producer()).start(2_000);

            for (int n = 0; n < 2; n++) {
                members.add(team.own(Worker.start(
                        Worker.consumer(ours, team.topic, Team.SUBSCRIPTION)
                                .consumerName("m" + n)
                                .subscribe(),
                        team.tally("m" + n))));
                team.awaitWork("m" + n, "s1");
                stock.get(n).close();
            }
            for (int n = 0; n < 2; n++) {
                team.join("t" + n);
                team.awaitWork("t" + n, "m1");
                members.get(n).close();
            }

            team.awaitWork("t0", "t1");
            publisher.stop();
            team.finish().assertExactlyOnce().assertOneAtATime(0);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void rollingUpdateRepeatsNeitherEncryptedNorKeylessMessages(boolean encrypted, Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            List<Integer> handled = Collections.synchronizedList(new ArrayList<>());
            Set<String> takers = ConcurrentHashMap.newKeySet();
            Producer<byte[]> producer = team.own((encrypted
                            ? team.producer().addEncryptionKey("key").defaultCryptoKeyReader(Keys.publicKeyUrl())
                            : team.producer())
                    .batchingMaxMessages(10)
                    .create());
            AtomicInteger sent = new AtomicInteger();
            Callable<Void> sendSome = () -> {
                for (int i = 0; i < 200; i++) {
                    int n = sent.getAndIncrement();
                    var message = producer.newMessage().value(("" + n).getBytes(UTF_8));
                    (n % 2 == 0 ? message.key("k" + n) : message).sendAsync();
                }
                producer.flush();
                return null;
            };
            List<Consumer<byte[]>> stock = new ArrayList<>();
            for (String name : List.of("s0", "s1")) {
                stock.add(team.own(team.consumer(name)
                        .defaultCryptoKeyReader(Keys.privateKeyUrl())
                        .subscribe()));
            }
            Callable<Void> drainStock = () -> {
                for (Consumer<byte[]> consumer : stock) {
                    for (Message<byte[]> message; (message = consumer.receive(50, TimeUnit.MILLISECONDS)) != null; ) {
                        handled.add(Team.numberOf(message));
                        consumer.acknowledge(message);
                    }
                }
                return null;
            };
            sendSome.call();
            await().atMost(Team.PATIENCE).until(() -> team.stats().getUnackedMessages() == sent.get());

            team.own(EntryBuckets.keyed(Worker.consumer(team.ourClient(), team.topic, Team.SUBSCRIPTION)
                            .encryptionPolicy(Keys.decrypting()))
                    .process(1, message -> {
                        handled.add(Integer.valueOf(new String(message.value(), UTF_8)));
                        takers.add("member");
                    }));
            sendSome.call();
            Await.until("both kinds are through", Team.PATIENCE, () -> {
                drainStock.call();
                return handled.size() >= sent.get();
            });
            team.awaitNoBacklog();
            for (Consumer<byte[]> consumer : stock) {
                consumer.close();
            }
            sendSome.call();
            team.awaitNoBacklog();

            assertThat(handled).hasSize(sent.get()).doesNotHaveDuplicates();
            assertThat(takers).contains("member");
        }
    }

    /** By Pulsar's own stats. */
    private static Set<Integer> keysOf(Team team, String name) throws Exception {
        List<int[]> ranges = team.stats().getConsumers().stream()
                .filter(consumer -> consumer.getConsumerName().equals(name))
                .findAny()
                .orElseThrow()
                .getKeyHashRangeArrays();
        return IntStream.range(0, Team.KEYS)
                .filter(key -> {
                    int hash = KeyHash.of(Payload.keyName(key));
                    return ranges.stream().anyMatch(range -> range[0] <= hash && hash <= range[1]);
                })
                .boxed()
                .collect(Collectors.toSet());
    }
}
