package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition.EARLIEST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.ProducerBuilder;
import org.apache.pulsar.client.api.PulsarClientException.IncompatibleSchemaException;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.schema.GenericRecord;
import org.apache.pulsar.client.api.schema.SchemaDefinition;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.auth.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.client.impl.v5.V5Interop;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.SchemaCompatibilityStrategy;
import org.apache.pulsar.common.schema.KeyValue;
import org.apache.pulsar.common.schema.KeyValueEncodingType;
import org.apache.pulsar.common.schema.SchemaType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A dead letter is the original message, whole, and it is kept. Stock consumers read the letters. */
@ExtendWith(SharedBroker.class)
class DeadLettersIT {
    private static final String KEEPER = "dead-letters";
    private static final Duration WAIT = Duration.ofSeconds(20);

    /** Of the dead-letter topic. */
    enum Kind {
        CLASSIC,
        SCALABLE;

        String create(Deployment pulsar, String namespace) throws Exception {
            assumeTrue(this == CLASSIC || pulsar.hasScalableTopics());
            String name = (this == CLASSIC ? "persistent://" : "topic://") + namespace + "/" + UUID.randomUUID();
            if (this == CLASSIC) {
                pulsar.admin().topics().createPartitionedTopic(name, 2);
            } else {
                pulsar.topics().createScalableTopic(name, 2);
            }
            return name;
        }
    }

    /** Avro wants the versions of a record to have one name. */
    static class Old {
        static class Order {
            int cents = 7;
            String name = "old";
        }
    }

    static class Order {
        String name = "current";
    }

    @ParameterizedTest
    @EnumSource
    @BothVersions
    void letterHasTheKeysAndPropertiesOfTheOriginalAndAnIdThatGetTakes(Kind kind, Standalone pulsar) throws Exception {
        String dead = kind.create(pulsar, "public/default");
        try (Group group = classic(pulsar)) {
            Producer<byte[]> producer =
                    group.own(oneBatch(group.classicProducer()).create());
            producer.newMessage().key("tombstone").value(null).sendAsync();
            producer.newMessage()
                    .keyBytes(new byte[] {-1, 0})
                    .orderingKey(new byte[] {4, 2})
                    .eventTime(5)
                    .property("a", "b")
                    .value(new byte[] {7})
                    .sendAsync();
            producer.flush();
            bury(group, group.consumer(), dead, 2);

            List<Message<byte[]>> letters = read(group, dead, Schema.BYTES, 2);
            assertThat(letters.get(0).getData()).isNull();
            Message<byte[]> letter = letters.get(1);
            assertThat(letter.getKeyBytes()).containsExactly(-1, 0);
            assertThat(letter.getOrderingKey()).containsExactly(4, 2);
            assertThat(letter.getEventTime()).isEqualTo(5);
            assertThat(letter.getProperties()).containsEntry("a", "b");
            String path = "/admin/v2/entry-buckets/"
                    + TopicName.get(letter.getProperty("REAL_TOPIC")).getRestPath() + "/get?id="
                    + letter.getProperty("ORIGIN_MESSAGE_ID");
            String found = pulsar.broker().http("GET", path).body();
            assertThat(new ObjectMapper().readTree(found).at("/message/value").asText())
                    .as(found)
                    .isEqualTo("Bw==");
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    @BothVersions
    void eachLetterKeepsItsSchemaVersionThoughValidationIsEnforced(Kind kind, Standalone pulsar) throws Exception {
        String namespace = newNamespace(pulsar);
        pulsar.admin().namespaces().setSchemaValidationEnforced(namespace, true);
        // This accepts the two versions in one order only, and the letters come in the other.
        pulsar.admin().namespaces().setSchemaCompatibilityStrategy(namespace, SchemaCompatibilityStrategy.BACKWARD);
        String dead = kind.create(pulsar, namespace);
        String source = Kind.CLASSIC.create(pulsar, namespace);
        pulsar.enable(source);
        try (Group group = new Group(pulsar, source)) {
            var before = group.own(group.classicClient()
                    .newProducer(avro(Old.Order.class))
                    .topic(source)
                    .create());
            var after = group.own(group.classicClient()
                    .newProducer(avro(Order.class))
                    .topic(source)
                    .create());
            after.newMessage().key("k").value(new Order()).send();
            before.newMessage().key("k").value(new Old.Order()).send();
            bury(group, group.consumer(), dead, 2);

            List<Message<GenericRecord>> letters = read(group, dead, Schema.AUTO_CONSUME(), 2);
            assertThat(letters.get(0).getValue().getFields()).hasSize(1);
            assertThat(letters.get(1).getValue().getField("cents")).isEqualTo(7);
            assertThat(read(group, dead, avro(Order.class), 2))
                    .extracting(letter -> letter.getValue().name)
                    .containsExactly("current", "old");
            // The topic now has a schema, and insists on it.
            EntryBuckets.keyed(group.consumer()).deadLetter(dead, 1).subscribe().close();
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void sourcesWithUnrelatedSchemasShareATopicAndEachLetterKeepsItsOwn(Kind kind, Standalone pulsar) throws Exception {
        String dead = kind.create(pulsar, "public/default");
        // Pulsar's registry takes these two for the same schema.
        var separated = Schema.KeyValue(Schema.STRING, Schema.INT32, KeyValueEncodingType.SEPARATED);
        var inline = Schema.KeyValue(Schema.INT32, Schema.STRING, KeyValueEncodingType.INLINE);
        try (Group first = classic(pulsar);
                Group second = classic(pulsar);
                Group third = classic(pulsar);
                Group late = classic(pulsar)) {
            var early = late.own(
                    EntryBuckets.keyed(late.consumer()).deadLetter(dead, 1).subscribe());
            send(first, separated, new KeyValue<>("k", 7));
            bury(first, first.consumer(), dead, 1);
            send(second, inline, new KeyValue<>(8, "v"));
            bury(second, second.consumer(), dead, 1);
            send(third, avro(Order.class), new Order());
            bury(third, third.consumer(), dead, 1);
            send(late, Schema.STRING, "text");
            early.retryLater(early.receive(WAIT), Duration.ZERO, new IllegalStateException());

            List<Message<GenericRecord>> letters = read(first, dead, Schema.AUTO_CONSUME(), 4);

            assertThat(letters.get(0).getValue().getNativeObject()).isEqualTo(new KeyValue<>("k", 7));
            assertThat(letters.get(1).getValue().getNativeObject()).isEqualTo(new KeyValue<>(8, "v"));
            assertThat(letters.get(2).getValue().getField("name")).isEqualTo("current");
            assertThat(letters.get(3).getValue().getNativeObject()).isEqualTo("text");
            assertThat(letters.get(3).getProperties()).containsEntry("ORIGIN_SCHEMA_VERSION", "0");
            if (kind == Kind.CLASSIC) {
                assertThat(read(first, dead, inline, 4).get(1).getValue()).isEqualTo(new KeyValue<>(8, "v"));
                assertThat(read(first, dead, avro(Order.class), 4).get(2).getValue().name)
                        .isEqualTo("current");
            }
        }
    }

    @Test
    @Tag("slow")
    void letterOfAnotherSchemaChangesNothingForTheTopicsOtherClients(Standalone pulsar) throws Exception {
        try (Group group = classic(pulsar);
                Group others = classic(pulsar)) {
            String dead = others.topic;
            send(others, avro(Old.Order.class), new Old.Order());
            send(group, Schema.STRING, "text");

            bury(group, group.consumer(), dead, 1);

            assertThat(read(group, dead, Schema.AUTO_CONSUME(), 2)
                            .get(1)
                            .getValue()
                            .getNativeObject())
                    .isEqualTo("text");
            assertThat(pulsar.admin().schemas().getSchemaInfo(dead).getType()).isEqualTo(SchemaType.AVRO);
            // The topic has never had this version, which can read the one that it has.
            assertThat(read(group, dead, avro(Order.class), 1).get(0).getValue().name)
                    .isEqualTo("old");
            assertThatThrownBy(() -> send(others, Schema.INT64, 7L)).isInstanceOf(IncompatibleSchemaException.class);
            assertThatThrownBy(() -> read(group, dead, Schema.INT64, 1))
                    .isInstanceOf(IncompatibleSchemaException.class);
        }
    }

    @Test
    @Tag("slow")
    void topicThatMayNotBeGivenSchemasFailsAtSubscribe(Standalone pulsar) throws Exception {
        String namespace = newNamespace(pulsar);
        pulsar.admin().namespaces().setIsAllowAutoUpdateSchema(namespace, false, false);
        String dead = Kind.CLASSIC.create(pulsar, namespace);
        try (Group group = classic(pulsar)) {
            send(group, Schema.STRING, "text");

            assertThatThrownBy(EntryBuckets.keyed(group.consumer()).deadLetter(dead, 1)::subscribe)
                    .hasMessageContaining("auto-update");
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void chunkedMessageOfSixMegabytesBecomesALetterInClearOrEncrypted(Kind kind, Standalone pulsar) throws Exception {
        String dead = kind.create(pulsar, "public/default");
        try (Group group = classic(pulsar)) {
            byte[] value = random(6 << 20);
            var chunking = group.classicProducer()
                    .enableBatching(false)
                    .enableChunking(true)
                    .chunkMaxMessageSize(1 << 20);
            group.own(chunking.create()).newMessage().key("k").value(value).send();
            group.own(encrypting(chunking.clone()).create())
                    .newMessage()
                    .key("k")
                    .value(value)
                    .send();
            bury(group, group.consumer().encryptionPolicy(Keys.decrypting()), dead, 2);

            List<Message<byte[]>> letters = read(group, dead, Schema.BYTES, 2);
            assertThat(letters).allMatch(letter -> Arrays.equals(letter.getData(), value));
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void onlyAHolderOfTheKeyReadsAnEncryptedLetter(Kind kind, Standalone pulsar) throws Exception {
        String dead = kind.create(pulsar, "public/default");
        try (Group group = classic(pulsar)) {
            var alone = group.own(
                    encrypting(group.classicProducer()).enableBatching(false).create());
            alone.newMessage().key("k").value("secret 0".getBytes(UTF_8)).send();
            var batching =
                    group.own(encrypting(oneBatch(group.classicProducer())).create());
            for (int i = 1; i <= 2; i++) {
                batching.newMessage()
                        .key("k")
                        .property("card", "secret")
                        .value(("secret " + i).getBytes(UTF_8))
                        .sendAsync();
            }
            batching.flush();
            bury(group, group.consumer().encryptionPolicy(Keys.decrypting()), dead, 3);

            List<Message<byte[]>> letters = read(group, dead, Schema.BYTES, 3);
            assertThat(letters)
                    .extracting(letter -> new String(letter.getData(), UTF_8))
                    .containsExactly("secret 0", "secret 1", "secret 2");
            assertThat(letters.get(2).getProperties())
                    .containsEntry("card", "secret")
                    .containsEntry("ERROR", IllegalStateException.class.getName());
            pulsar.enable(dead);
            var keyless = group.own(Worker.consumer(group.client, dead, "keyless")
                    .encryptionPolicy(withoutKeys())
                    .subscribe());
            for (int i = 0; i < 3; i++) {
                var stored = keyless.receive(WAIT);
                assertThat(new String(stored.data(), ISO_8859_1) + stored.properties())
                        .doesNotContain("secret");
            }
        }
    }

    @Test
    @Tag("slow")
    void consumerWithoutTheKeyPassesOnWhatAHolderCanRead(Standalone pulsar) throws Exception {
        String dead = pulsar.createClassicTopic(0);
        try (Group group = classic(pulsar)) {
            byte[] value = "secret".repeat(5_000).getBytes(UTF_8);
            var compressing = encrypting(group.classicProducer()).compressionType(CompressionType.LZ4);
            group.own(compressing.clone().enableBatching(false).create()).send(value);
            group.own(compressing.create()).send(value);
            // Some clients compress even an empty value.
            group.own(compressing
                            .clone()
                            .enableBatching(false)
                            .compressionMinMsgBodySize(-1)
                            .create())
                    .send(new byte[0]);

            bury(group, group.consumer().encryptionPolicy(withoutKeys()), dead, 3);

            assertThat(read(group, dead, Schema.BYTES, 3))
                    .extracting(Message::getData)
                    .containsExactly(value, value, new byte[0]);
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void consumerWithoutTheKeyPassesOnAChunkedMessage(Kind kind, Standalone pulsar) throws Exception {
        String dead = kind.create(pulsar, "public/default");
        try (Group group = classic(pulsar)) {
            byte[] value = random(6 << 20);
            var chunking = encrypting(group.classicProducer())
                    .compressionType(CompressionType.LZ4)
                    .enableBatching(false)
                    .enableChunking(true)
                    .chunkMaxMessageSize(1 << 20);
            group.own(chunking.create())
                    .newMessage()
                    .key("k")
                    .property("a", "b")
                    .value(value)
                    .send();

            bury(group, group.consumer().encryptionPolicy(withoutKeys()), dead, 1);

            Message<byte[]> letter = read(group, dead, Schema.BYTES, 1).get(0);
            assertThat(Arrays.equals(letter.getData(), value)).isTrue();
            assertThat(letter.getKey()).isEqualTo("k");
            assertThat(letter.getProperties()).containsEntry("a", "b").containsEntry("ATTEMPTS", "1");
            assertThat(letter.getEncryptionCtx()).isPresent();
        }
    }

    /** The limit is low enough for the bookie to take the fullest batch and chunk that a producer makes. */
    @Test
    @Tag("slow")
    void encryptedMessageAtTheSizeLimitBecomesALetterWithOrWithoutTheKey() throws Exception {
        int limit = 1 << 20;
        try (Standalone pulsar =
                        Standalone.builder().setting("maxMessageSize", limit).start();
                Group group = classic(pulsar)) {
            byte[] full = random(limit - 100);
            var batching = group.own(encrypting(oneBatch(group.classicProducer()))
                    .batchingMaxBytes(limit)
                    .create());
            var sent = batching.newMessage()
                    .key("k")
                    .property("card", "secret")
                    .value(full)
                    .sendAsync();
            batching.newMessage().key("k").value(new byte[] {7}).sendAsync();
            batching.flush();
            assertThat(((MessageIdAdv) sent.get()).getBatchIndex()).isZero();
            byte[] large = random(2 * limit);
            group.own(encrypting(group.classicProducer())
                            .enableBatching(false)
                            .enableChunking(true)
                            .create())
                    .send(large);

            for (boolean hasKey : List.of(true, false)) {
                String dead = pulsar.createClassicTopic(0);
                var policy = hasKey ? Keys.decrypting() : withoutKeys();
                var builder =
                        group.consumer().subscriptionName("has-key-" + hasKey).subscriptionInitialPosition(EARLIEST);
                fail(builder.encryptionPolicy(policy), dead, hasKey ? 3 : 2);

                List<Message<byte[]>> letters = read(group, dead, Schema.BYTES, 3);
                assertThat(Arrays.equals(letters.get(0).getData(), full)).isTrue();
                assertThat(letters.get(0).getKey()).isEqualTo("k");
                assertThat(letters.get(0).getProperties()).containsEntry("card", "secret");
                assertThat(Arrays.equals(letters.get(2).getData(), large)).isTrue();
                var stored = pulsar.admin().topics().examineMessage(dead, "earliest", 1);
                assertThat(new String(stored.getData(), ISO_8859_1) + stored.getProperties())
                        .doesNotContain("secret");
            }
        }
    }

    @Test
    @BothVersions
    void topicThatCannotWorkFailsAtSubscribe(Standalone pulsar) throws Exception {
        try (Group group = classic(pulsar)) {
            String terminated = pulsar.createClassicTopic(0);
            pulsar.admin().topics().terminateTopic(terminated);
            List<String> names = new ArrayList<>(List.of(
                    "persistent://public/nowhere/dead",
                    "non-persistent://public/default/dead",
                    terminated,
                    group.topic));
            if (!pulsar.hasScalableTopics()) {
                names.add("short-name");
            }
            for (String name : names) {
                assertThatThrownBy(
                                () -> EntryBuckets.keyed(group.consumer())
                                        .deadLetter(name, 1)
                                        .subscribe(),
                                name)
                        .isInstanceOf(PulsarClientException.class)
                        .hasMessageContainingAll("Cannot send dead letters to", name);
            }
        }
    }

    @Test
    @Tag("slow")
    void lettersFollowASplitAndAConsumerOfTheirNamespaceLeavesThemAlone(Standalone pulsar) throws Exception {
        String namespace = newNamespace(pulsar);
        String source = Kind.SCALABLE.create(pulsar, namespace);
        String dead = Kind.SCALABLE.create(pulsar, namespace);
        pulsar.enable(source);
        pulsar.enable(dead);
        try (Group group = new Group(pulsar, source)) {
            var all = group.client
                    .newStreamConsumer(V5Interop.toV5Schema(Schema.BYTES))
                    .namespace(namespace)
                    .subscriptionName("all");
            var consumer = group.own(EntryBuckets.keyed(all).deadLetter(dead, 1).subscribe());
            var producer = group.own(
                    Publisher.producer(group.producingClient(), source).create());
            for (byte i = 0; i < 2; i++) {
                producer.newMessage().key("k").value(new byte[] {i}).send();
                var message = consumer.receive(WAIT);
                assertThat(message.data()).containsExactly(i);
                consumer.retryLater(message, Duration.ZERO);
                consumer.acknowledgeCumulative(message.id());
                if (i == 0) {
                    pulsar.topics().splitSegment(dead, 0);
                    pulsar.topics().splitSegment(dead, 1);
                }
            }

            assertThat(pulsar.backlog(dead, KEEPER)).isEqualTo(2);
            assertThat(consumer.status())
                    .extracting(KeyedConsumer.RangeStatus::topic)
                    .containsOnly(source);
        }
    }

    /** Each topic has a twin with an ordinary message, whose end shows that Pulsar has had its turn. */
    @Test
    @Tag("slow")
    void letterOutlivesPulsarsCleaningThoughNobodySubscribes() throws Exception {
        try (Standalone pulsar = Standalone.builder()
                        .setting("brokerDeleteInactiveTopicsEnabled", true)
                        .setting("brokerDeleteInactiveTopicsFrequencySeconds", 1)
                        .setting("brokerDeleteInactiveTopicsMaxInactiveDurationSeconds", 3)
                        .start();
                Group group = classic(pulsar)) {
            Producer<byte[]> producer = group.own(group.classicProducer().create());
            List<String> topics = new ArrayList<>(List.of("persistent://public/default/dead"));
            if (pulsar.hasScalableTopics()) {
                topics.add("topic://public/default/scalable-dead");
            }
            for (String dead : topics) {
                producer.send(new byte[] {7});
                bury(group, group.consumer(), dead, 1);
            }

            String twin = "persistent://public/default/twin";
            try (var ordinary = group.classicClient().newProducer().topic(twin).create()) {
                ordinary.send(new byte[] {7});
            }
            await().atMost(Group.PATIENCE)
                    .until(() ->
                            !pulsar.admin().topics().getList("public/default").contains(twin));
            if (pulsar.hasScalableTopics()) {
                String scalableTwin = pulsar.createDefaultTopic();
                pulsar.unload(topics.get(1), 0);
                pulsar.topics().splitSegment(topics.get(1), 0);
                pulsar.topics().splitSegment(scalableTwin, 0);
                await().atMost(Duration.ofMinutes(3))
                        .until(() -> !pulsar.topics()
                                .getMetadata(scalableTwin)
                                .getSegments()
                                .containsKey(0L));
            }

            for (String dead : topics) {
                assertThat(read(group, dead, Schema.BYTES, 1).get(0).getData()).containsExactly(7);
            }
        }
    }

    private static Group classic(Deployment pulsar) throws Exception {
        String topic = pulsar.createClassicTopic(0);
        // An idle topic without one may be deleted, and its acknowledged messages trimmed.
        pulsar.admin().topics().createSubscription(topic, "other", MessageId.earliest);
        pulsar.enable(topic);
        return new Group(pulsar, topic);
    }

    private static String newNamespace(Deployment pulsar) throws Exception {
        String namespace = "public/" + UUID.randomUUID();
        pulsar.admin().namespaces().createNamespace(namespace, 1);
        return namespace;
    }

    private static <T> Schema<T> avro(Class<T> type) {
        return Schema.AVRO(SchemaDefinition.<T>builder()
                .withPojo(type)
                .withSupportSchemaVersioning(true)
                .build());
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new Random(1).nextBytes(bytes);
        return bytes;
    }

    private static <T> void send(Group group, Schema<T> schema, T value) throws Exception {
        group.own(group.classicClient().newProducer(schema).topic(group.topic).create())
                .send(value);
    }

    private static ProducerBuilder<byte[]> oneBatch(ProducerBuilder<byte[]> producer) {
        return producer.enableBatching(true).batchingMaxPublishDelay(1, TimeUnit.HOURS);
    }

    private static ProducerBuilder<byte[]> encrypting(ProducerBuilder<byte[]> producer) {
        return producer.addEncryptionKey("test").defaultCryptoKeyReader(Keys.publicKeyUrl());
    }

    private static ConsumerEncryptionPolicy withoutKeys() {
        return ConsumerEncryptionPolicy.builder()
                .privateKeyProvider((name, metadata) -> CompletableFuture.failedFuture(new IOException("no such key")))
                .failureAction(ConsumerCryptoFailureAction.CONSUME)
                .build();
    }

    private static void bury(Group group, StreamConsumerBuilder<byte[]> builder, String dead, int count)
            throws Exception {
        fail(builder, dead, count);
        group.awaitNoBacklog();
    }

    /** Fails the next messages for good, with an error that quotes them. */
    private static void fail(StreamConsumerBuilder<byte[]> builder, String dead, int count) throws Exception {
        try (KeyedConsumer<byte[]> consumer =
                EntryBuckets.keyed(builder).deadLetter(dead, 1).subscribe()) {
            for (int i = 0; i < count; i++) {
                var message = consumer.receive(WAIT);
                String text = message.data() == null ? "" : new String(message.data(), ISO_8859_1);
                consumer.retryLater(message, Duration.ZERO, new IllegalStateException(text));
                consumer.acknowledgeCumulative(message.id());
            }
        }
    }

    /** Reads as a newcomer with the private key, and returns the letters in the order of their publishing. */
    private static <T> List<Message<T>> read(Group group, String dead, Schema<T> schema, int count) throws Exception {
        List<Message<T>> letters = new ArrayList<>();
        String subscription = UUID.randomUUID().toString();
        if (Deployment.isClassic(dead)) {
            var consumer = group.own(group.classicClient()
                    .newConsumer(schema)
                    .topic(dead)
                    .subscriptionName(subscription)
                    .subscriptionInitialPosition(SubscriptionInitialPosition.Earliest)
                    .defaultCryptoKeyReader(Keys.privateKeyUrl())
                    .subscribe());
            while (letters.size() < count) {
                letters.add(requireNonNull(consumer.receive((int) WAIT.toSeconds(), TimeUnit.SECONDS), "a letter"));
            }
        } else {
            var consumer = group.own(group.stockClient()
                    .newQueueConsumer(V5Interop.toV5Schema(schema))
                    .topic(dead)
                    .subscriptionName(subscription)
                    .subscriptionInitialPosition(EARLIEST)
                    .encryptionPolicy(Keys.decrypting())
                    .subscribe());
            while (letters.size() < count) {
                letters.add(V5Interop.v4Message(requireNonNull(consumer.receive(WAIT), "a letter"))
                        .orElseThrow());
            }
        }
        letters.sort(Comparator.comparingLong(Message::getPublishTime));
        return letters;
    }
}
