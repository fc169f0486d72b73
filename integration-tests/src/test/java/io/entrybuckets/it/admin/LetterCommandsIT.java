package io.entrybuckets.it.admin;

import static io.entrybuckets.it.admin.Tool.ALONE;
import static io.entrybuckets.it.admin.Tool.PULSAR_ADMIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.Keys;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Certificate;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.pulsar.client.api.AuthenticationFactory;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.HashingScheme;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.ProducerBuilder;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.client.api.v5.auth.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.common.policies.data.AuthAction;
import org.apache.pulsar.common.policies.data.SchemaCompatibilityStrategy;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** {@code dead-letters list} and {@code replay}, on letters that real consumers have written. */
@ExtendWith(SharedBroker.class)
class LetterCommandsIT {
    private static final String KEEPER = "dead-letters";
    private static final Duration WAIT = Duration.ofSeconds(20);

    private Standalone pulsar;
    private PulsarClient classic;
    private org.apache.pulsar.client.api.v5.PulsarClient ours;
    private String namespace;
    private String dead;

    @BeforeEach
    void connect(Standalone shared) throws Exception {
        pulsar = shared;
        classic = PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build();
        ours = Flavor.OURS.connect(pulsar);
        namespace = "public/" + UUID.randomUUID();
        pulsar.admin().namespaces().createNamespace(namespace, 1);
        dead = "persistent://" + namespace + "/dead";
        pulsar.admin().topics().createPartitionedTopic(dead, 2);
    }

    @AfterEach
    void disconnect() throws Exception {
        ours.close();
        classic.close();
    }

    @Test
    @BothVersions
    void replayPublishesTheChosenLettersAsTheOriginalsWereAndOnlyWithYes() throws Exception {
        String origin = origin("orders", 3);
        pulsar.admin()
                .namespaces()
                .setSchemaCompatibilityStrategy(namespace, SchemaCompatibilityStrategy.ALWAYS_COMPATIBLE);
        Consumer<byte[]> audit = audit(origin);
        var text = classic.newProducer(Schema.STRING)
                .topic(origin)
                .hashingScheme(HashingScheme.Murmur3_32Hash)
                .compressionType(CompressionType.LZ4)
                .create();
        var numbers = classic.newProducer(Schema.INT32).topic(origin).create();
        text.newMessage()
                .key("a")
                .eventTime(5)
                .property("p", "q")
                .value("x".repeat(9_000))
                .send();
        text.newMessage().key("a").value(null).send();
        numbers.newMessage()
                .keyBytes(new byte[] {-1})
                .orderingKey("b\033".getBytes(UTF_8))
                .value(7)
                .send();
        List<String> originals = describe(audit, 3);
        bury(origin, Keys.decrypting(), 3);

        assertThat(run(ALONE, "list").succeeded()).contains(origin, "b\\u001b", "IllegalStateException: no\\u000a");
        JsonNode first = json(PULSAR_ADMIN, "list", "--key", "a", "--limit", "1");
        assertThat(first.path("letters")).hasSize(1);
        assertThat(first.path("more").asBoolean()).isTrue();
        assertThat(first.at("/letters/0/subscription").asText()).isEqualTo("billing");
        assertThat(first.at("/letters/0/attempts").asInt()).isOne();
        Tool.Output dry = run(ALONE, "replay", "--all");
        assertThat(dry.exitCode()).as(dry.err()).isEqualTo(9);
        assertThat(dry.out()).contains(origin + "  3", "Every subscription", "after the later messages");
        assertThat(pulsar.backlog(dead, KEEPER)).isEqualTo(3);

        assertThat(json(PULSAR_ADMIN, "replay", "--key", "b\033", "--yes")
                        .path("replayed")
                        .asInt())
                .isOne();
        assertThat(describe(audit, 1)).isSubsetOf(originals);
        // The consumer fails on every copy, and so writes new letters during the replay.
        var failing = EntryBuckets.keyed(Worker.consumer(ours, origin, "billing"))
                .deadLetter(dead, 1)
                .process(1, message -> {
                    throw new IllegalStateException();
                });
        try (failing) {
            assertThat(run(ALONE, "replay", "--key", "a", "--yes").succeeded()).contains("Replayed 2 letters.");
        }
        assertThat(describe(audit, 2))
                .isEqualTo(
                        originals.stream().filter(each -> each.startsWith("a ")).toList());
        assertThat(pulsar.admin().schemas().getAllSchemas(origin)).hasSize(2);
    }

    @Test
    @Tag("slow")
    void encryptedAndChunkedLettersGoBackWholeWithoutAKey() throws Exception {
        String origin = origin("orders", 2);
        Consumer<byte[]> audit = audit(origin);
        byte[] large = new byte[6 << 20];
        new Random(1).nextBytes(large);
        var chunking = classic.newProducer()
                .topic(origin)
                .compressionType(CompressionType.LZ4)
                .enableBatching(false)
                .enableChunking(true)
                .chunkMaxMessageSize(1 << 20);
        chunking.create().newMessage().key("k").value(large).send();
        var alone = encrypting(chunking.clone()).create();
        var batching = encrypting(classic.newProducer().topic(origin))
                .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                .create();
        List<String> originals = describe(audit, 1);
        bury(origin, Keys.decrypting(), 1);
        var keyless = ConsumerEncryptionPolicy.builder()
                .privateKeyProvider((name, metadata) -> CompletableFuture.failedFuture(new IOException("no key")))
                .failureAction(ConsumerCryptoFailureAction.CONSUME)
                .build();
        for (var policy : List.of(keyless, Keys.decrypting())) {
            for (byte i = 0; i < 4; i++) {
                batching.newMessage()
                        .key("k")
                        .property("p", "q")
                        .value(new byte[] {i})
                        .sendAsync();
            }
            batching.flush();
            alone.newMessage().key("k").property("p", "q").value(large).send();
            alone.newMessage().key("k").value(new byte[0]).send();
            originals.addAll(describe(audit, 6));
            bury(origin, policy, policy.equals(keyless) ? 3 : 6);
        }

        assertThat(json(PULSAR_ADMIN, "list").findValuesAsText("origin"))
                .hasSize(10)
                .containsOnly(origin);
        assertThat(json(ALONE, "replay", "--all", "--yes").path("replayed").asInt())
                .isEqualTo(10);

        // Nothing can be taken out of an encrypted batch.
        assertThat(describe(audit, 13).stream().map(copy -> copy.replaceAll("ATTEMPTS=.*, p=q", "p=q")))
                .containsExactlyElementsOf(originals);
        assertThat(pulsar.backlog(dead, KEEPER)).isZero();
    }

    @Test
    @Tag("slow")
    void lettersOfAScalableTopicKeepTheirOrderAndFollowTheirKeysThroughSplits() throws Exception {
        assumeTrue(pulsar.hasScalableTopics());
        String origin = "topic://" + namespace + "/orders";
        dead = "topic://" + namespace + "/scalable-dead";
        pulsar.createTopic(origin, 1, 4);
        pulsar.createTopic(dead, 1, 4);
        pulsar.enable(origin);
        var producer = ours.newProducer(org.apache.pulsar.client.api.v5.schema.Schema.string())
                .topic(origin)
                .create();
        Worker.consumer(ours, origin, "billing").subscribe().close();
        for (String round : List.of("1", "2")) {
            for (String key : List.of("a", "b", "c", "d")) {
                producer.newMessage().key(key).value(key + round).send();
            }
            bury(origin, Keys.decrypting(), 4);
            pulsar.topics().splitSegment(round.equals("1") ? dead : origin, 0);
        }

        assertThat(json(PULSAR_ADMIN, "replay", "--origin", origin, "--yes")
                        .path("replayed")
                        .asInt())
                .isEqualTo(8);

        List<String> values = new ArrayList<>();
        try (var consumer = Worker.consumer(ours, origin, "billing").subscribe()) {
            while (values.size() < 8) {
                values.add(new String(consumer.receive(WAIT).data(), UTF_8));
            }
        }
        for (String key : List.of("a", "b", "c", "d")) {
            assertThat(values).containsSubsequence(key + 1, key + 2);
            JsonNode last = Reply.to(pulsar, "GET", Reply.path(origin) + "/get?consistency=linearizable&key=" + key)
                    .json();
            assertThat(last.at("/message/segment").asInt())
                    .as("a child of the key")
                    .isPositive();
        }
        assertThat(run(ALONE, "list").succeeded()).contains("No letter waits.");
    }

    @Test
    @Tag("slow")
    void letterThatCannotBeReplayedFaithfullyStaysAndIsNamed() throws Exception {
        String grown = origin("grown", 1);
        String retyped = origin("retyped", 1);
        String ended = origin("ended", 1);
        String elsewhere = pulsar.createClassicTopic(0);
        // Of two partitions, both hashes give this key the second.
        classic.newProducer().topic(grown).create().newMessage().key("c").send();
        classic.newProducer().topic(ended).create().send(new byte[1]);
        try (var text = classic.newProducer(Schema.STRING).topic(retyped).create()) {
            text.newMessage().key("k").value("text").send();
        }
        classic.newProducer().topic(retyped).create().newMessage().key("k").send();
        bury(grown, Keys.decrypting(), 1);
        bury(ended, Keys.decrypting(), 1);
        bury(retyped, Keys.decrypting(), 2);
        pulsar.admin().topics().updatePartitionedTopic(grown, 2);
        pulsar.admin().topics().terminatePartitionedTopic(ended);
        pulsar.admin().schemas().deleteSchema(retyped, true);
        classic.newProducer(Schema.INT32).topic(retyped).create().close();
        var stranger = classic.newProducer()
                .topic(dead + "-partition-0")
                .enableBatching(false)
                .create();
        stranger.send(new byte[1]);
        String missing = "persistent://" + namespace + "/missing";
        for (String origin : List.of(elsewhere, missing, dead)) {
            stranger.newMessage().properties(notes(origin)).send();
        }

        Tool.Output output = run(ALONE, "replay", "--all", "--yes");

        assertThat(output.exitCode()).as(output.err()).isOne();
        assertThat(output.out())
                .contains("Replayed 0 letters", "--partition-by", "Cannot produce to " + ended, "schema is gone")
                .contains("An earlier letter", "lacks the properties", "--origin " + elsewhere, missing, "itself");
        assertThat(pulsar.backlog(dead, KEEPER)).isEqualTo(8);
        assertThat(pulsar.admin().topics().getList(namespace)).doesNotContain(missing);

        Consumer<byte[]> audit = audit(grown);
        String id = json(ALONE, "list", "--origin", grown).at("/letters/0/id").asText();
        run(ALONE, "replay", "--id", id, "--partition-by", "JavaStringHash", "--yes")
                .succeeded();
        assertThat(describe(audit, 1).get(0)).contains(grown + "-partition-1");
        run(ALONE, "replay", "--id", id, "--yes").assertFailure(10, id);
        assertThat(run(ALONE, "replay", "--origin", elsewhere, "--yes").succeeded())
                .contains("Replayed 1 letter.");
    }

    @Test
    @Tag("slow")
    void badInputGetsItsCauseAndLeavesNothingBehind() throws Exception {
        run(ALONE, "show").assertFailure(2, "list or replay");
        run(ALONE, "replay", "--yes").assertFailure(2, "--all");
        run(ALONE, "replay", "--id", "7").assertFailure(2, "SEGMENT:LEDGER:ENTRY");
        run(ALONE, "list", "--limit", "many").assertFailure(2, "--limit");
        run(ALONE, "list").assertFailure(3, "has no subscription dead-letters");
        assertThat(pulsar.admin().topics().getSubscriptions(dead)).isEmpty();

        classic.newConsumer()
                .topic(dead)
                .subscriptionName(KEEPER)
                .subscriptionType(SubscriptionType.Shared)
                .subscribe();
        classic.newProducer().topic(dead).create().send(new byte[1]);
        run(ALONE, "list").assertFailure(11, "a consumer is reading them");
    }

    @Test
    @Tag("slow")
    void replayUsesTheAdminConnectionsCredentialsAndTls(@TempDir Path directory) throws Exception {
        Tokens tokens = Tokens.withNewKey();
        Certificate certificate = Certificate.createIn(directory);
        try (Standalone secured = tokens.secure(Standalone.builder())
                        .setting("allowAutoTopicCreation", false)
                        .tls(certificate)
                        .start();
                PulsarClient root = PulsarClient.builder()
                        .serviceUrl(secured.serviceUrl())
                        .authentication(AuthenticationFactory.token(tokens.of(Tokens.SUPERUSER)))
                        .build()) {
            String origin = secured.createClassicTopic(0);
            String letters = secured.createClassicTopic(0);
            secured.admin().topics().createSubscription(letters, KEEPER, MessageId.earliest);
            root.newProducer()
                    .topic(letters)
                    .enableBatching(false)
                    .create()
                    .newMessage()
                    .properties(notes(origin))
                    .send();
            if (secured.hasScalableTopics()) {
                secured.topics().migrateToScalable(letters, true);
            }
            secured.admin()
                    .namespaces()
                    .grantPermissionOnNamespace("public/default", "reader", Set.of(AuthAction.consume));
            secured.admin()
                    .namespaces()
                    .grantPermissionOnNamespace(
                            "public/default", "on-call", Set.of(AuthAction.consume, AuthAction.produce));

            for (String role : List.of("reader", "on-call")) {
                List<String> flags = new ArrayList<>(tokens.flags(role));
                flags.addAll(List.of("--tls-trust-cert-path", certificate.file().toString()));
                Tool.Output output = (role.equals("reader") ? ALONE : PULSAR_ADMIN)
                        .run(secured.broker().tlsWebUrl(), flags, KEEPER, "replay", letters, "--all", "--yes");
                assertThat(output.out())
                        .as(output.err())
                        .contains(role.equals("reader") ? "grant the role" : "Replayed 1 letter.");
            }
        }
    }

    private static Map<String, String> notes(String origin) {
        return Map.of("REAL_TOPIC", origin, "ORIGIN_MESSAGE_ID", "0:1:2:0", "ATTEMPTS", "1");
    }

    private String origin(String name, int partitions) throws Exception {
        String topic = "persistent://" + namespace + "/" + name;
        pulsar.admin().topics().createPartitionedTopic(topic, partitions);
        pulsar.admin().topics().createSubscription(topic, "billing", MessageId.earliest);
        pulsar.enable(topic);
        return topic;
    }

    private static ProducerBuilder<byte[]> encrypting(ProducerBuilder<byte[]> producer) {
        return producer.addEncryptionKey("test").defaultCryptoKeyReader(Keys.publicKeyUrl());
    }

    private void bury(String origin, ConsumerEncryptionPolicy policy, int count) throws Exception {
        try (KeyedConsumer<byte[]> consumer = EntryBuckets.keyed(
                        Worker.consumer(ours, origin, "billing").encryptionPolicy(policy))
                .deadLetter(dead, 1)
                .subscribe()) {
            for (int i = 0; i < count; i++) {
                var message = consumer.receive(WAIT);
                consumer.retryLater(message, Duration.ZERO, new IllegalStateException("no\n"));
                consumer.acknowledgeCumulative(message.id());
            }
        }
    }

    private Consumer<byte[]> audit(String origin) throws Exception {
        return classic.newConsumer()
                .topic(origin)
                .subscriptionName("audit")
                .defaultCryptoKeyReader(Keys.privateKeyUrl())
                .subscribe();
    }

    /** Returns all that a copy must have in common with its original, for each of the next messages. */
    private static List<String> describe(Consumer<byte[]> audit, int count) throws Exception {
        List<String> described = new ArrayList<>();
        while (described.size() < count) {
            Message<byte[]> message = requireNonNull(audit.receive((int) WAIT.toSeconds(), TimeUnit.SECONDS));
            described.add(String.join(
                    " ",
                    message.getKey(),
                    message.getTopicName(),
                    Arrays.toString(message.hasOrderingKey() ? message.getOrderingKey() : null),
                    Arrays.toString(message.getSchemaVersion()),
                    List.of(
                                    message.hasBase64EncodedKey(),
                                    message.getEventTime(),
                                    message.getEncryptionCtx().isPresent(),
                                    Arrays.hashCode(message.getData()),
                                    new TreeMap<>(message.getProperties()))
                            .toString()));
        }
        return described;
    }

    private Tool.Output run(Tool tool, String action, String... options) throws Exception {
        return tool.run(pulsar.webUrl(), ArrayUtils.addAll(new String[] {"dead-letters", action, dead}, options));
    }

    private JsonNode json(Tool tool, String action, String... options) throws Exception {
        Tool.Output output = run(tool, action, ArrayUtils.add(options, "--json"));
        assertThat(output.exitCode()).as("%s%s", output.out(), output.err()).isZero();
        return Reply.JSON.readTree(output.out());
    }
}
