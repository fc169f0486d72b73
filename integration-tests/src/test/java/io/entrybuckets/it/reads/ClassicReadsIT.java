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
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.client.ReadException.Reason;
import io.entrybuckets.client.ReadToken;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.Keys;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.PulsarVersion;
import io.entrybuckets.testkit.Standalone;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.admin.LongRunningProcessStatus;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.common.policies.data.RetentionPolicies;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads of classic topics and their mirrors, written by Pulsar's classic client. */
@BothVersions
@ExtendWith(SharedBroker.class)
class ClassicReadsIT {
    private static MessageId put(Producer<String> producer, String key, String value) throws Exception {
        return producer.newMessage().key(key).value(value).send();
    }

    private static void fillBeyondAScan(Producer<String> producer) throws Exception {
        for (int i = 0; i <= SharedBroker.READ_SCAN_ENTRIES; i++) {
            producer.newMessage().key("filler-" + i).value("x").sendAsync();
        }
        producer.flush();
    }

    @Test
    void anyKeyIsFoundInWhicheverPartitionItsProducerChose(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 3, true)) {
            Producer<String> producer = store.classicProducer().create();
            for (String key : List.of("a/b", "a b", "a+b", "caf\u00e9 \ud83d\ude00", "", "%2F?&#")) {
                put(producer, key, "old");
                MessageId id = producer.newMessage()
                        .key(key)
                        .orderingKey(new byte[] {1})
                        .value("of " + key)
                        .send();
                assertThat(textOf(store.reader.get(key, atLeast(ReadToken.of(store.topic, id)))))
                        .isEqualTo("of " + key);
                assertThat(textOf(store.reader.getById(id, eventual()))).isEqualTo("of " + key);
            }
            byte[] binary = {0, -1, '/', -128};
            producer.newMessage().keyBytes(binary).value("binary").send();
            assertThat(textOf(store.reader.get(binary, linearizable()))).isEqualTo("binary");
            put(producer, "a/b", null);
            assertThat(store.reader.get("a/b", linearizable()).message()).isEmpty();

            var tail = store.reader.tail(linearizable()).messages();
            assertThat(tail).hasSize(3);
            assertThat(store.readerOf(store.topic + "-partition-1")
                            .create()
                            .tail(eventual())
                            .messages())
                    .containsOnlyKeys(1L);
            assertThat(store.reader
                            .getById(new MessageIdImpl(0, 1 << 20, 0), linearizable())
                            .message())
                    .isEmpty();
        }
    }

    @Test
    void keyInTwoPartitionsIsRefusedAtTheStrictLevelsUntilOneIsNamed(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 2, false)) {
            // The first producer's clock is an hour ahead.
            var skewed = store.own(org.apache.pulsar.client.api.PulsarClient.builder()
                    .serviceUrl(pulsar.serviceUrl())
                    .clock(Clock.offset(Clock.systemUTC(), Duration.ofHours(1)))
                    .build());
            put(
                    skewed.newProducer(org.apache.pulsar.client.api.Schema.STRING)
                            .topic(store.topic + "-partition-0")
                            .create(),
                    "u1",
                    "admin");
            MessageId last = put(
                    store.classicProducer().topic(store.topic + "-partition-1").create(), "u1", "revoked");

            for (Consistency level :
                    List.of(linearizable(), atLeast(ReadToken.of(store.topic + "-partition-1", last)))) {
                assertThatThrownBy(() -> store.reader.get("u1", level)).hasMessageContaining("[0, 1]");
                assertRefused(() -> store.reader.get("u1", level), Reason.AMBIGUOUS, "-partition-N", "--segment N");
            }
            assertThat(textOf(store.readerOf(store.topic + "-partition-1")
                            .create()
                            .get("u1", linearizable())))
                    .isEqualTo("revoked");
            String get = store.route("/get?key=u1&consistency=linearizable");
            assertThat(pulsar.broker().http("GET", get).statusCode()).isEqualTo(409);
            assertThat(pulsar.broker().http("GET", get + "&segment=1").body()).contains("cmV2b2tlZA==");
        }
    }

    @Test
    void keyBeyondAScanIsRefusedUntilThereIsAnIndexWhichAnUnloadRebuilds(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, false)) {
            Producer<String> producer =
                    store.classicProducer().enableBatching(false).create();
            put(producer, "k", "v");
            fillBeyondAScan(producer);
            assertRefused(
                    () -> store.get("k"),
                    Reason.SCAN_LIMIT,
                    "--key-index",
                    "last " + SharedBroker.READ_SCAN_ENTRIES + " entries");
            assertRefused(() -> store.get("absent"), Reason.SCAN_LIMIT, "--key-index");

            pulsar.enableWithKeyIndex(store.topic);
            assertThat(List.of(store.get("k"), store.get("absent"))).containsExactly("v", Register.NOTHING);
            pulsar.admin().topics().unload(store.topic);
            assertThat(store.get("k")).isEqualTo("v");
            assertThat(pulsar.admin().topics().getSubscriptions(store.topic)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void compactionKeepsWhatRetentionHasRemoved(boolean indexed, Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, indexed)) {
            var topics = pulsar.admin().topics();
            // Its cursor would keep the ledger.
            pulsar.admin().topicPolicies().setDeduplicationStatus(store.topic, false);
            Producer<String> producer = store.classicProducer()
                    .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                    .create();
            List<CompletableFuture<MessageId>> ids = new ArrayList<>();
            for (String write : List.of("a=old", "b=kept", "gone=x", "a=new", "gone=", "last=y")) {
                ids.add(producer.newMessage()
                        .key(write.split("=", -1)[0])
                        .value(write.split("=", -1)[1])
                        .sendAsync());
                if (ids.size() % 2 == 0) {
                    producer.flush();
                }
            }
            ReadToken token = store.reader.get("a", linearizable()).token();
            producer.newMessage().key("last").value("z").sendAsync();
            producer.flush();
            producer.close();
            compact(pulsar, store.topic);
            pulsar.admin().topicPolicies().setRetention(store.topic, new RetentionPolicies(0, 0));
            topics.unload(store.topic);
            long ledger = ((MessageIdAdv) ids.get(0).get()).getLedgerId();
            await().atMost(Store.PATIENCE).until(() -> {
                topics.trimTopic(store.topic);
                return topics.getInternalStats(store.topic).ledgers.stream().noneMatch(info -> info.ledgerId == ledger);
            });

            assertThat(textOf(store.reader.get("a", atLeast(token)))).isEqualTo("new");
            assertThat(List.of(store.get("b"), store.get("gone"), store.get("absent")))
                    .containsExactly("kept", Register.NOTHING, Register.NOTHING);
            assertThat(textOf(store.reader.getById(ids.get(1).get(), eventual())))
                    .isEqualTo("kept");
            assertThat(store.reader.getById(ids.get(0).get(), eventual()).message())
                    .isEmpty();
            assertThat(store.reader.tail(linearizable()).messages().get(0L).value())
                    .isEqualTo("z");
        }
    }

    @Test
    void compactedMessageIsRefusedOnceItsSuccessorMayHaveBeenTruncated(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, false)) {
            var topics = pulsar.admin().topics();
            Producer<String> producer = store.classicProducer().create();
            MessageId old = producer.newMessage().key("k").value("old").send();
            put(producer, "again", "old");
            compact(pulsar, store.topic);
            put(producer, "k", "new");
            // The ledger that is being written is never removed.
            topics.unload(store.topic);
            put(producer, "other", "v");
            topics.truncate(store.topic);

            assertRefused(() -> store.reader.get("k", linearizable()), Reason.DROPPED, "truncated");
            assertThat(textOf(store.reader.getById(old, eventual()))).isEqualTo("old");

            put(producer, "again", "new");
            compact(pulsar, store.topic);
            pulsar.admin().topicPolicies().setRetention(store.topic, new RetentionPolicies(0, 0));
            pulsar.admin().topicPolicies().setDeduplicationStatus(store.topic, false);
            topics.unload(store.topic);
            await().atMost(Store.PATIENCE).until(() -> {
                topics.trimTopic(store.topic);
                return topics.getInternalStats(store.topic).numberOfEntries == 0;
            });

            assertRefused(() -> store.reader.get("k", linearizable()), Reason.DROPPED, "truncated");
            assertThat(store.get("again")).isEqualTo("new");
        }
    }

    private static void compact(Standalone pulsar, String topic) throws Exception {
        var topics = pulsar.admin().topics();
        topics.triggerCompaction(topic);
        await().atMost(Store.PATIENCE)
                .until(() -> topics.compactionStatus(topic).status == LongRunningProcessStatus.Status.SUCCESS);
    }

    @Test
    void terminatedTopicNeedsNoProof(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, false)) {
            put(store.classicProducer().create(), "k", "v");
            assertThat(store.get("k")).isEqualTo("v");
            pulsar.admin().topics().terminateTopicAsync(store.topic).get();
            assertThat(store.get("k")).isEqualTo("v");
        }
    }

    @Test
    void tokenOfADroppedDuplicateGivesAnOrdinaryOne(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, false)) {
            Producer<String> producer =
                    store.classicProducer().enableBatching(false).create();
            producer.newMessage().sequenceId(1).key("k").value("v").send();
            MessageId duplicate =
                    producer.newMessage().sequenceId(1).key("k").value("v").send();
            var first = store.reader.get("k", atLeast(ReadToken.of(store.topic, duplicate)));
            assertThat(List.of(textOf(first), textOf(store.reader.get("k", atLeast(first.token())))))
                    .containsOnly("v");
            assertThat(first.token()).isEqualTo(store.reader.get("k").token());
        }
    }

    @Test
    void transactionsOfTheClassicClientShowOnceCommitted(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, true)) {
            var client = store.own(org.apache.pulsar.client.api.PulsarClient.builder()
                    .serviceUrl(pulsar.serviceUrl())
                    .enableTransaction(true)
                    .build());
            Producer<String> producer = client.newProducer(org.apache.pulsar.client.api.Schema.STRING)
                    .topic(store.topic)
                    .create();
            put(producer, "k", "plain");
            for (String fate : List.of("aborted", "committed")) {
                var transaction = client.newTransaction().build().get();
                producer.newMessage(transaction).key("k").value(fate).send();
                assertThat(store.get("k")).isEqualTo("plain");
                (fate.equals("aborted") ? transaction.abort() : transaction.commit()).get();
            }
            assertThat(store.get("k")).isEqualTo("committed");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void encryptedBatchIsRefusedByKeyAndDecryptedById(boolean indexed, Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, indexed)) {
            Producer<String> producer = store.classicProducer()
                    .addEncryptionKey("test")
                    .defaultCryptoKeyReader(Keys.publicKeyUrl())
                    .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                    .create();
            producer.newMessage().key("j").value("first").sendAsync();
            var id = producer.newMessage().key("k").value("secret").sendAsync();
            producer.flush();
            var decrypting = store.readerOf(store.topic)
                    .encryptionPolicy(Keys.decrypting())
                    .create();
            assertRefused(() -> decrypting.get("k"), Reason.ENCRYPTED, "encrypted batch");
            assertRefused(() -> store.reader.getById(id.get(), eventual()), Reason.ENCRYPTED, "encryptionPolicy");
            assertThat(textOf(decrypting.getById(id.get(), eventual()))).isEqualTo("secret");

            put(
                    store.classicProducer()
                            .addEncryptionKey("test")
                            .defaultCryptoKeyReader(Keys.publicKeyUrl())
                            .enableBatching(false)
                            .create(),
                    "k",
                    "alone");
            assertThat(textOf(decrypting.get("k"))).isEqualTo("alone");
        }
    }

    @Test
    void mirrorWaitsForATokenAndSoDoesItsConsumer(Standalone shared) throws Exception {
        if (PulsarVersion.UNDER_TEST == PulsarVersion.V5) {
            readAndConsumeAMirror(shared);
            return;
        }
        // 4.2.4's ShadowReplicator leaks each entry (apache/pulsar#25732), which would fail the shared broker's check.
        try (Standalone own =
                Standalone.builder().setting("enableShadowTopics", true).start()) {
            readAndConsumeAMirror(own);
        }
    }

    private static void readAndConsumeAMirror(Standalone pulsar) throws Exception {
        try (Store source = Store.classic(pulsar, 0, false)) {
            var topics = pulsar.admin().topics();
            Producer<String> producer = source.classicProducer().create();
            put(producer, "k", "old");
            put(producer, "other", "seen");
            // The mirror learns of later writes from a replicator, so until it has one it stays behind.
            String mirror = Store.newName(pulsar, "persistent");
            topics.createShadowTopic(mirror, source.topic);
            pulsar.enableWithKeyIndex(mirror);
            TopicReader<String> reader = source.readerOf(mirror).create();
            assertRefused(() -> reader.get("k", linearizable()), Reason.MIRROR, source.topic);
            // Loading a mirror makes its source start a new ledger, and the mirror takes a look at that.
            String before = topics.getInternalStats(mirror).lastLedgerCreatedTimestamp;
            put(producer, "other", "rolled");
            await().atMost(Store.PATIENCE)
                    .until(() -> !topics.getInternalStats(mirror)
                            .lastLedgerCreatedTimestamp
                            .equals(before));
            put(producer, "k", "new");
            ReadToken now = source.reader.tail(linearizable()).token();
            assertThat(textOf(reader.get("k"))).isEqualTo("old");
            assertRefused(
                    () -> source.readerOf(mirror)
                            .timeout(Duration.ofSeconds(1))
                            .create()
                            .get("k", atLeast(now)),
                    Reason.BEHIND,
                    mirror);
            var waiting = reader.getAsync("k", atLeast(now));
            var consumer = EntryBuckets.keyed(source.client
                            .newStreamConsumer(Schema.string())
                            .topic(mirror)
                            .subscriptionName("s")
                            .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST))
                    .notBefore(now)
                    .subscribe();
            await().atMost(Store.PATIENCE)
                    .until(() ->
                            consumer.status().stream().anyMatch(range -> range.state() == KeyedConsumer.State.FLOWING));
            assertThat(consumer.receive(Duration.ofMillis(500))).isNull();
            assertThat(waiting).isNotDone();

            topics.setShadowTopics(source.topic, List.of(mirror));
            await().atMost(Store.PATIENCE)
                    .until(() -> topics.getInternalStats(source.topic).cursors.keySet().stream()
                            .anyMatch(name -> name.startsWith("pulsar.repl")));
            put(producer, "other", "next");
            assertThat(textOf(waiting.get())).isEqualTo("new");
            for (String value : List.of("old", "seen", "rolled", "new", "next")) {
                assertThat(consumer.receive(Store.PATIENCE).value()).isEqualTo(value);
            }

            ReadToken latest = source.reader.tail(linearizable()).token();
            assertThat(textOf(source.reader.get(
                            "other", atLeast(reader.get("k", atLeast(latest)).token()))))
                    .isEqualTo("next");
            put(producer, "k", "last");
            assertThat(consumer.receive(Store.PATIENCE).value()).isEqualTo("last");
        }
    }
}
