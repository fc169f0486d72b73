package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.Processor;
import io.entrybuckets.it.admin.Tool;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.PulsarClientException.ConsumerBusyException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From Key_Shared and back, by the steps of docs/migrating.md, and from a classic topic to a scalable one. */
@ExtendWith(SharedBroker.class)
@Tag("slow")
class MigrationIT {
    @Test
    @BothVersions
    void keySharedSubscriptionComesAcrossAndGoesBackAtItsPosition(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, pulsar.createClassicTopic(2))) {
            var keyShared = KeySharedWorker.consumer(group.classicClient(), group.topic, Group.SUBSCRIPTION);
            Publisher unbatched = group.own(
                    new Publisher(group.classicProducer().enableBatching(false).create(), group.checker));
            try (KeySharedWorker old = KeySharedWorker.start(keyShared.subscribe(), group.tally("old"))) {
                unbatched.start(100);
                group.awaitWork("old");
                Tool.PULSAR_ADMIN.run(pulsar.webUrl(), "enable", group.topic).succeeded();
                assertThatThrownBy(() -> group.subscribe("early"))
                        .hasMessageContaining("in use by stock consumers. Close them first");
                group.awaitWork("old");
            }

            try (Processor a = process(group, "a");
                    Processor b = process(group, "b")) {
                group.awaitWork("a", "b");
                unbatched.stop();
                group.publisher().start(100);
                group.awaitWork("a", "b");
                assertThatThrownBy(keyShared::subscribe).isInstanceOf(ConsumerBusyException.class);

                group.publisher().stop();
                group.checker.awaitComplete().assertExactlyOnce();
                group.awaitNoBacklog();
                assertThat(Tool.PULSAR_ADMIN
                                .run(pulsar.webUrl(), "status", "--all", group.topic)
                                .succeeded())
                        .containsPattern("ours +entry-buckets +0 ")
                        .containsPattern("ours +0 +0000-")
                        .containsPattern("ours +1 +0000-");
            }
            unbatched.start(100);
            group.own(KeySharedWorker.start(keyShared.subscribe(), group.tally("again")));
            Tool.PULSAR_ADMIN.run(pulsar.webUrl(), "disable", group.topic).succeeded();
            group.awaitWork("again");
            unbatched.stop();

            group.finish().assertExactlyOnce();
        }
    }

    @Test
    @BothVersions
    void whatStockConsumersHaveAcknowledgedIsSkippedEvenWithinABatch(Standalone pulsar) throws Exception {
        try (Group group = ClassicTopicsIT.enabled(pulsar, 0)) {
            var producer = group.own(group.classicProducer()
                    .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                    .create());
            for (List<Integer> batch : List.of(List.of(0), List.of(1), List.of(2, 3), List.of(4, 5), List.of(6))) {
                batch.forEach(number -> producer.newMessage()
                        .key("k")
                        .value(new byte[] {number.byteValue()})
                        .sendAsync());
                producer.flush();
            }
            try (var old = KeySharedWorker.consumer(group.classicClient(), group.topic, Group.SUBSCRIPTION)
                    .isAckReceiptEnabled(true)
                    .acknowledgmentGroupTime(0, TimeUnit.SECONDS)
                    .subscribe()) {
                for (int number = 0; number <= 6; number++) {
                    var message = old.receive();
                    if (Set.of(1, 2, 3, 4).contains(number)) {
                        old.acknowledge(message);
                    }
                }
            }

            StreamConsumer<byte[]> consumer = group.subscribe("a");

            for (int number : List.of(0, 5, 6)) {
                var message = consumer.receive(Group.PATIENCE);
                assertThat(message.value()).containsExactly(number);
                consumer.acknowledgeCumulative(message.id());
            }
            group.awaitNoBacklog();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void classicTopicThatBecomesScalableKeepsItsOrderItsFlagAndItsSubscription(int partitions, Standalone pulsar)
            throws Exception {
        try (Group group = ClassicTopicsIT.enabled(pulsar, partitions)) {
            String scalable = TopicName.get(group.topic).toScalableTopic().toString();
            PartitionOwner a = PartitionOwner.join(group, "a");
            Worker behind = group.joinPaused("behind");
            Publisher publisher = group.v5Publisher(group.checker);
            publisher.publish(5 * Group.KEYS);
            publisher.start(1_000);

            pulsar.topics().migrateToScalable(group.topic, /* force= */ false);
            long published = group.checker.published();
            Await.until(
                    "the children have every key",
                    Group.PATIENCE,
                    () -> group.checker.published() > published + 2 * Group.KEYS);
            behind.resume();
            group.awaitEveryKey();
            pulsar.topics()
                    .splitSegment(scalable, pulsar.activeSegments(scalable).get(0));
            group.own(Worker.start(
                    Worker.consumer(group.client, scalable, Group.SUBSCRIPTION).subscribe(), group.tally("late")));
            group.awaitWork("a", "behind", "late");
            publisher.stop();

            group.checker.awaitComplete().assertExactlyOnce();
            assertThat(a.topics()).containsExactly(scalable);
            await().until(() -> pulsar.backlog(scalable, Group.SUBSCRIPTION) == 0);
            assertThat(pulsar.topics().getMetadata(scalable).getProperties())
                    .containsEntry("entry-buckets.enabled", "true");
        }
    }

    private static Processor process(Group group, String name) throws Exception {
        Checker.Tally tally = group.tally(name);
        return EntryBuckets.keyed(group.consumer())
                .deadLetter(group.topic + "-DLQ", 4)
                .process(16, message -> tally.handle(Payload.decode(message.value())));
    }
}
