package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.ProducerBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.auth.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.api.v5.auth.EncryptionKey;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.client.api.v5.config.ChunkingPolicy;
import org.apache.pulsar.client.api.v5.config.CompressionPolicy;
import org.apache.pulsar.client.api.v5.config.CompressionType;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.client.api.v5.config.ProducerEncryptionPolicy;
import org.apache.pulsar.client.impl.TypedMessageBuilderImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Messages that take more than one entry, and entries that the broker cannot read. */
@ExtendWith(SharedBroker.class)
class LargeAndEncryptedIT {

    private static ProducerBuilder<byte[]> chunking(Group group, int chunkBytes) {
        return Publisher.producer(group.client, group.topic)
                .batchingPolicy(BatchingPolicy.ofDisabled())
                .chunkingPolicy(ChunkingPolicy.builder()
                        .enabled(true)
                        .chunkSize(chunkBytes)
                        .build());
    }

    private static ProducerBuilder<byte[]> encrypting(ProducerBuilder<byte[]> producer) {
        EncryptionKey key = Keys.publicKey();
        return producer.encryptionPolicy(ProducerEncryptionPolicy.builder()
                .publicKeyProvider(name -> CompletableFuture.completedFuture(key))
                .keyName("test")
                .build());
    }

    @Test
    void twelveMebibytesArriveWholeThoughCompressedChunkedAndEncrypted(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            byte[] value = new byte[12 << 20];
            new Random(1).nextBytes(value);
            StreamConsumer<byte[]> consumer = group.own(
                    group.consumer().encryptionPolicy(Keys.decrypting()).subscribe());
            Producer<byte[]> producer = group.own(encrypting(chunking(group, 1 << 20))
                    .compressionPolicy(CompressionPolicy.of(CompressionType.LZ4))
                    .create());
            producer.newMessage().key("k").value(value).send();

            var message = consumer.receive(Group.PATIENCE);
            assertThat(Arrays.equals(message.value(), value)).isTrue();
            assertThat(pulsar.backlog(group.topic, Group.SUBSCRIPTION)).isGreaterThanOrEqualTo(12);
            consumer.acknowledgeCumulative(message.id());
            group.awaitNoBacklog();
        }
    }

    @Test
    void interleavedChunksOfTwoProducersSurviveHandovers(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.join("a");
            List<Publisher> publishers = new ArrayList<>();
            for (int parity = 0; parity < 2; parity++) {
                Random random = new Random(parity);
                int offset = parity;
                var producer = Publisher.producer(group.stockClient(), group.topic)
                        .batchingPolicy(BatchingPolicy.ofDisabled())
                        .chunkingPolicy(ChunkingPolicy.builder()
                                .enabled(true)
                                .chunkSize(500)
                                .build());
                publishers.add(group.own(new Publisher(producer.create(), group.checker))
                        .keys(() -> 2 * random.nextInt(Group.KEYS / 2) + offset)
                        .payloadBytes(5_000)
                        .start(50));
            }
            for (int i = 0; i < 8; i++) {
                Worker visitor = group.join("visitor");
                group.awaitWork("visitor", "a");
                visitor.close();
            }
            for (Publisher publisher : publishers) {
                publisher.stop();
            }
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void messageBetweenAnothersChunksIsNotRepeatedByTheNextOwner(Standalone pulsar) throws Exception {
        String topic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        try (Group group = new Group(pulsar, topic)) {
            var producer =
                    group.own(group.classicProducer().enableBatching(false).create());
            StreamConsumer<byte[]> first = group.subscribe("first");
            sendChunk(producer, 0, "head and ");
            producer.newMessage().key("small").value("between".getBytes(UTF_8)).send();
            first.acknowledgeCumulative(first.receive(Group.PATIENCE).id());
            first.close();

            sendChunk(producer, 1, "tail");

            assertThat(group.subscribe("next").receive(Group.PATIENCE).data())
                    .asString(UTF_8)
                    .isEqualTo("head and tail");
        }
    }

    /** Sends one of two chunks. Pulsar's producer would send them in a row. */
    private static void sendChunk(org.apache.pulsar.client.api.Producer<byte[]> producer, int index, String text)
            throws Exception {
        var chunk = (TypedMessageBuilderImpl<byte[]>)
                producer.newMessage().key("large").value(text.getBytes(UTF_8));
        chunk.getMetadataBuilder().setUuid("one").setChunkId(index).setNumChunksFromMsg(2);
        chunk.send();
    }

    @Test
    void encryptedMessagesKeepKeyOrderAmongMembers(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            for (String name : List.of("a", "b")) {
                var consumer = group.consumer()
                        .consumerName(name)
                        .encryptionPolicy(Keys.decrypting())
                        .subscribe();
                group.own(Worker.start(consumer, group.tally(name)));
            }
            group.awaitOwners(0, "Key_Shared", "a", "b");
            var producer =
                    encrypting(Publisher.producer(group.client, group.topic)).create();
            group.own(new Publisher(producer, group.checker)).publish(2 * Group.KEYS);

            group.finish().assertExactlyOnce();
            assertThat(group.tally("b").handled()).isPositive();
        }
    }

    @Test
    void oneOfSeveralKeysIsEnough(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            var forBoth = ProducerEncryptionPolicy.builder()
                    .publicKeyProvider(name -> CompletableFuture.completedFuture(Keys.publicKey()))
                    .keyNames("a", "b");
            group.own(Publisher.producer(group.client, group.topic)
                            .encryptionPolicy(forBoth.build())
                            .create())
                    .newMessage()
                    .key("k")
                    .value("secret".getBytes(UTF_8))
                    .send();

            for (String held : List.of("a", "b")) {
                var policy = ConsumerEncryptionPolicy.builder()
                        .privateKeyProvider((name, metadata) -> name.equals(held)
                                ? Keys.decrypting().privateKeyProvider().getPrivateKey(name, metadata)
                                : CompletableFuture.failedFuture(new IOException("no such key")));
                var consumer = group.own(group.consumer()
                        .subscriptionName(held)
                        .encryptionPolicy(policy.build())
                        .subscribe());
                assertThat(consumer.receive().data()).asString(UTF_8).isEqualTo("secret");
            }
        }
    }

    @Test
    void withoutTheKeyTheFailureActionDecides(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            byte[] secret = "secret".getBytes(UTF_8);
            byte[] plain = "plain".getBytes(UTF_8);
            group.own(encrypting(Publisher.producer(group.client, group.topic)).create())
                    .newMessage()
                    .key("k")
                    .value(secret)
                    .send();
            group.own(Publisher.producer(group.client, group.topic).create())
                    .newMessage()
                    .key("k")
                    .value(plain)
                    .send();

            assertThatThrownBy(() -> group.subscribe("fails").receive(Group.PATIENCE))
                    .isInstanceOf(PulsarClientException.CryptoException.class)
                    .hasMessageContaining("encryptionPolicy");
            assertThat(pulsar.backlog(group.topic, Group.SUBSCRIPTION)).isEqualTo(2);

            assertThat(with(ConsumerCryptoFailureAction.DISCARD, group)
                            .receive()
                            .data())
                    .isEqualTo(plain);
            StreamConsumer<byte[]> raw = with(ConsumerCryptoFailureAction.CONSUME, group);
            assertThat(raw.receive().data()).hasSizeGreaterThan(secret.length);
            assertThat(raw.receive().data()).isEqualTo(plain);
        }
    }

    private static StreamConsumer<byte[]> with(ConsumerCryptoFailureAction action, Group group) throws Exception {
        var policy = ConsumerEncryptionPolicy.builder()
                .privateKeyProvider((name, metadata) -> CompletableFuture.failedFuture(new IOException("no such key")))
                .failureAction(action);
        return group.own(group.consumer()
                .subscriptionName(action.name())
                .encryptionPolicy(policy.build())
                .subscribe());
    }
}
