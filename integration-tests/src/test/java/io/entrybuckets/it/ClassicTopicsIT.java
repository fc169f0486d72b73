package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.client.api.TypedMessageBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Classic topics, with a partition in the part of a segment. */
@BothVersions
@ExtendWith(SharedBroker.class)
class ClassicTopicsIT {
    static Group enabled(Standalone pulsar, int partitions) throws Exception {
        String topic = pulsar.createClassicTopic(partitions);
        pulsar.enable(topic);
        return new Group(pulsar, topic);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void joinsLeavesAndAnUnloadKeepOrderAndRepeatNothing(int partitions, Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, partitions)) {
            Worker a = group.join("a");
            group.publisher().start(1_000);
            for (String name : List.of("b", "c", "d", "e")) {
                group.join(name);
                group.awaitWork("a", name);
            }
            pulsar.admin().topics().unload(group.topic);
            group.awaitEveryKey();
            a.close();
            group.awaitWork("b", "c", "d", "e");

            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void newPartitionsArePickedUp(Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, 1)) {
            group.join("a");
            group.join("b");
            group.publisher().publish(Group.KEYS);
            // Keys change partition, so their order holds only for a group that has caught up.
            group.checker.awaitComplete();

            pulsar.admin().topics().updatePartitionedTopic(group.topic, 4);
            group.publisher(group.checker).publish(5 * Group.KEYS);

            group.finish().assertExactlyOnce();
            assertThat(pulsar.admin()
                            .topics()
                            .getPartitionedStats(group.topic, true)
                            .getPartitions()
                            .values())
                    .hasSize(4)
                    .allMatch(partition -> partition.getMsgOutCounter() > 0);
        }
    }

    @Test
    void newSubscriptionStartsAtTheLatestMessageOfEveryPartitionOnce(Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, 3)) {
            group.publisher(new Checker(Group.KEYS)).publish(Group.KEYS);
            var byDefault = group.client
                    .newStreamConsumer(Schema.bytes())
                    .topic(group.topic)
                    .subscriptionName(Group.SUBSCRIPTION);

            byDefault.subscribe().close();
            group.publisher().publish(Group.KEYS);
            group.own(Worker.start(byDefault.subscribe(), group.tally("a")));

            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void listenerHearsOfEachPartitionAsATopicOfItsOwn(Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, 2)) {
            PartitionOwner a = PartitionOwner.join(group, "a");
            group.publisher().start(1_000);
            group.awaitEveryKey();
            assertThat(a.topics()).containsExactly(group.topic + "-partition-0", group.topic + "-partition-1");

            PartitionOwner b = PartitionOwner.join(group, "b");
            group.awaitWork("a", "b");

            group.finish().assertExactlyOnce();
            assertThat(a.topics()).hasSize(1).doesNotContainAnyElementsOf(b.topics());
        }
    }

    @Test
    void lastFailureGoesToAClassicDeadLetterTopic(Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, 0)) {
            String deadLetters = pulsar.createClassicTopic(0);
            var dead = group.own(KeySharedWorker.consumer(group.classicClient(), deadLetters, "operator")
                    .subscribe());
            group.own(EntryBuckets.keyed(group.consumer())
                    .backoff(Duration.ofMillis(1), Duration.ofMillis(1))
                    .deadLetter(deadLetters, 3)
                    .process(1, message -> {
                        throw new IllegalStateException("poison");
                    }));

            group.own(group.classicProducer().create())
                    .newMessage()
                    .key("k")
                    .value(new byte[] {7})
                    .send();

            var letter = dead.receive();
            assertThat(letter.getKey()).isEqualTo("k");
            assertThat(letter.getValue()).containsExactly(7);
            assertThat(letter.getProperties())
                    .containsEntry("REAL_TOPIC", group.topic)
                    .containsEntry("ATTEMPTS", "3");
            group.awaitNoBacklog();
        }
    }

    @Test
    void openAndAbortedTransactionsOfClassicProducersStayHidden(Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, 0);
                var client = org.apache.pulsar.client.api.PulsarClient.builder()
                        .serviceUrl(pulsar.serviceUrl())
                        .enableTransaction(true)
                        .build()) {
            var producer = Publisher.classicProducer(client, group.topic).create();
            StreamConsumer<byte[]> consumer = group.subscribe("a");
            var aborted = client.newTransaction().build().get();
            var committed = client.newTransaction().build().get();
            List<TypedMessageBuilder<byte[]>> messages = List.of(
                    producer.newMessage(),
                    producer.newMessage(aborted),
                    producer.newMessage(committed),
                    producer.newMessage());
            for (int i = 0; i < messages.size(); i++) {
                messages.get(i).key("k").value(new byte[] {(byte) i}).send();
            }

            assertThat(consumer.receive().value()).containsExactly(0);
            assertThat(consumer.receive(Duration.ofMillis(300))).isNull();
            aborted.abort().get();
            committed.commit().get();

            var rest = consumer.receiveMulti(2, Group.PATIENCE);
            assertThat(rest).extracting(message -> (int) message.value()[0]).containsExactly(2, 3);
            consumer.acknowledgeCumulative(rest.lastId());
            group.awaitNoBacklog();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void disablingOrDeletingEndsTheConsumersAndTheFlagGoesWithTheTopic(int partitions, Standalone pulsar)
            throws Exception {
        try (Group group = enabled(pulsar, partitions)) {
            StreamConsumer<byte[]> first = group.subscribe("first");
            pulsar.disable(group.topic);
            assertThatThrownBy(() -> first.receive(Group.PATIENCE)).hasMessageContaining("is not enabled");

            pulsar.enable(group.topic);
            StreamConsumer<byte[]> second = group.subscribe("second");
            var topics = pulsar.admin().topics();
            if (partitions == 0) {
                topics.delete(group.topic, true);
            } else {
                topics.deletePartitionedTopic(group.topic, true);
            }
            assertThatThrownBy(() -> second.receive(Group.PATIENCE))
                    .isInstanceOf(PulsarClientException.NotFoundException.class)
                    .hasMessageContaining("has been deleted");

            topics.createPartitionedTopic(group.topic, 1);
            assertThatThrownBy(() -> group.subscribe("third"))
                    .hasMessageEndingWith("is not enabled. Run: pulsar-admin entry-buckets enable " + group.topic);
        }
    }

    @Test
    void wrongNamesGetTheirFixAndCreateNothing(Standalone pulsar) throws Exception {
        try (Group group = enabled(pulsar, 2)) {
            String missing = "persistent://public/default/nowhere";
            Map<String, String> fixes = Map.of(
                    missing,
                    "topics create",
                    group.topic + "-partition-1",
                    "Name " + group.topic,
                    TopicName.get(group.topic).getLocalName(),
                    "persistent://",
                    "non-persistent://public/default/orders",
                    "persistent://");

            fixes.forEach((name, fix) ->
                    assertThatThrownBy(group.consumer().topic(name)::subscribe).hasMessageContaining(fix));
            assertThat(pulsar.admin().topics().getList("public/default")).doesNotContain(missing);
        }
    }
}
