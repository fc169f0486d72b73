package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.Processor;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A consumer that stops keeps its keys for as long as a handler is at work on one of them. */
@ExtendWith(SharedBroker.class)
class StoppingIT {
    /** Far longer than a handover takes. */
    private static final Duration WATCH = Duration.ofSeconds(1);

    /** Far shorter than a stopped consumer would wait for its application. */
    private static final Duration SOON = Duration.ofSeconds(15);

    @Test
    @Tag("slow")
    void processorThatFailsKeepsItsKeysBeyondALeaseUntilItsHandlerEnds(Standalone pulsar) throws Exception {
        try (Group group = groupWithAMessage(pulsar)) {
            CountDownLatch running = new CountDownLatch(1);
            CompletableFuture<Void> handler = new CompletableFuture<>();
            Processor processor = group.own(EntryBuckets.keyed(group.consumer()).processAsync(1, message -> {
                running.countDown();
                return handler;
            }));
            running.await();
            publishEncrypted(group);
            StreamConsumer<byte[]> next = group.own(
                    group.consumer().encryptionPolicy(Keys.decrypting()).subscribe());

            assertThat(next.receive(Duration.ofSeconds(7))).isNull();
            handler.complete(null);
            assertThat(next.receive(SOON).data()).containsExactly(2);
            assertThatThrownBy(processor.stopped()::join)
                    .hasCauseInstanceOf(PulsarClientException.CryptoException.class);
        }
    }

    @Test
    void consumerThatFailsKeepsItsKeysUntilItHasAcknowledged(Standalone pulsar) throws Exception {
        try (Group group = groupWithAMessage(pulsar)) {
            StreamConsumer<byte[]> failing = group.subscribe("failing");
            Message<byte[]> held = failing.receive();
            publishEncrypted(group);
            assertThatThrownBy(failing::receive).isInstanceOf(PulsarClientException.CryptoException.class);
            StreamConsumer<byte[]> next = group.own(
                    group.consumer().encryptionPolicy(Keys.decrypting()).subscribe());

            assertThat(next.receive(WATCH)).isNull();
            failing.acknowledgeCumulative(held.id());
            assertThat(next.receive(SOON).data()).containsExactly(2);
        }
    }

    @Test
    void closingTheClientFinishesAProcessorsHandlersFirst(Standalone pulsar) throws Exception {
        try (Group group = groupWithAMessage(pulsar)) {
            PulsarClient client = group.own(Flavor.OURS.connect(pulsar));
            CountDownLatch running = new CountDownLatch(1);
            CompletableFuture<Void> handler = new CompletableFuture<>();
            Processor processor = EntryBuckets.keyed(Worker.consumer(client, group.topic, Group.SUBSCRIPTION))
                    .processAsync(1, message -> {
                        running.countDown();
                        return handler;
                    });
            running.await();

            assertHandsOverOnlyAfter(group, client.closeAsync(), () -> handler.complete(null));
            processor.stopped().get(SOON.toSeconds(), TimeUnit.SECONDS);
        }
    }

    @Test
    void closingTheClientWaitsForAnotherThreadThatHandlesAMessage(Standalone pulsar) throws Exception {
        try (Group group = groupWithAMessage(pulsar)) {
            PulsarClient client = group.own(Flavor.OURS.connect(pulsar));
            StreamConsumer<byte[]> consumer =
                    Worker.consumer(client, group.topic, Group.SUBSCRIPTION).subscribe();
            Message<byte[]> held = consumer.receive();
            CompletableFuture<Void> closed =
                    CompletableFuture.supplyAsync(client::closeAsync).join();

            assertHandsOverOnlyAfter(group, closed, () -> consumer.acknowledgeCumulative(held.id()));
        }
    }

    @Test
    void closingTheClientWaitsForAMessageThatAReceivingThreadHasPassedOn(Standalone pulsar) throws Exception {
        try (Group group = groupWithAMessage(pulsar)) {
            PulsarClient client = group.own(Flavor.OURS.connect(pulsar));
            StreamConsumer<byte[]> consumer =
                    Worker.consumer(client, group.topic, Group.SUBSCRIPTION).subscribe();
            Message<byte[]> held = consumer.async().receive().get(SOON.toSeconds(), TimeUnit.SECONDS);
            consumer.async().receive();

            assertHandsOverOnlyAfter(group, client.closeAsync(), () -> consumer.acknowledgeCumulative(held.id()));
        }
    }

    @Test
    void closingTheClientDoesNotWaitForItsOwnThread(Standalone pulsar) throws Exception {
        try (Group group = groupWithAMessage(pulsar)) {
            PulsarClient client = group.own(Flavor.OURS.connect(pulsar));
            Worker.consumer(client, group.topic, Group.SUBSCRIPTION).subscribe().receive();

            client.closeAsync().get(SOON.toSeconds(), TimeUnit.SECONDS);
            assertThat(group.subscribe("next").receive(SOON).data()).containsExactly(1);
        }
    }

    private static void assertHandsOverOnlyAfter(Group group, CompletableFuture<Void> closed, Runnable finish)
            throws Exception {
        StreamConsumer<byte[]> next = group.subscribe("next");
        publish(group, 2);
        assertThat(next.receive(WATCH)).isNull();
        assertThat(closed).isNotDone();
        finish.run();
        closed.get(SOON.toSeconds(), TimeUnit.SECONDS);
        assertThat(next.receive(SOON).data()).containsExactly(2);
    }

    private static Group groupWithAMessage(Standalone pulsar) throws Exception {
        String topic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        Group group = new Group(pulsar, topic);
        publish(group, 1);
        return group;
    }

    private static void publish(Group group, int value) throws Exception {
        group.own(group.classicProducer().create())
                .newMessage()
                .key("k")
                .value(new byte[] {(byte) value})
                .send();
    }

    /** It ends a consumer that has no key. */
    private static void publishEncrypted(Group group) throws Exception {
        var producer = group.classicProducer().addEncryptionKey("test").defaultCryptoKeyReader(Keys.publicKeyUrl());
        group.own(producer.create()).newMessage().key("k").value(new byte[] {2}).send();
    }
}
