package io.entrybuckets.it.keyshared;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.api.DeadLetterPolicy;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.Reader;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.common.policies.data.DispatchRate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an application may expect of Key_Shared, it gets for parts of batches. */
@BothVersions
@ExtendWith(SharedBroker.class)
class KeySharedContractIT {
    private static final int BATCH = 300;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatWasAcknowledgedStaysSoThroughAnUnloadAndStatsAreTrue(boolean indexAcks, Standalone pulsar)
            throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = team.consumer("a")
                    .enableBatchIndexAcknowledgment(indexAcks)
                    .isAckReceiptEnabled(true)
                    .acknowledgmentGroupTime(0, TimeUnit.SECONDS)
                    .subscribe();
            SortedMap<Integer, Message<byte[]>> messages = receiveCut(team, consumer);
            int held = messages.firstKey();
            for (Message<byte[]> message : messages.tailMap(held + 1).values()) {
                consumer.acknowledge(message);
            }
            // Without index acknowledgements, the broker hears nothing of a part until all of it is done.
            Set<Integer> open = indexAcks
                    ? Set.of(held)
                    : messages.keySet().stream()
                            .filter(n -> sliceOf(n) == sliceOf(held))
                            .collect(Collectors.toSet());
            await().atMost(Team.PATIENCE).until(() -> team.stats().getUnackedMessages(), count -> count == open.size());
            assertThat(team.stats().getType()).isEqualTo("Key_Shared");
            consumer.close();
            pulsar.unload(team.topic, 0);

            Consumer<byte[]> next = team.own(team.consumer("b").subscribe());
            team.sendBatch(BATCH, BATCH + 1);
            SortedMap<Integer, Message<byte[]>> again = Team.next(next, open.size() + 1);
            assertThat(again.headMap(BATCH).keySet()).isEqualTo(open);
            for (Message<byte[]> message : again.values()) {
                next.acknowledge(message);
            }
            team.awaitNoBacklog();
        }
    }

    @Test
    void acknowledgementJustBeforeAnUnloadIsStored(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = team.own(team.consumer("a")
                    .enableBatchIndexAcknowledgment(true)
                    .isAckReceiptEnabled(true)
                    .acknowledgmentGroupTime(0, TimeUnit.SECONDS)
                    .subscribe());
            team.sendBatch(0, 12);
            for (int first = 0; first < 12; first += 2) {
                SortedMap<Integer, Message<byte[]>> open = Team.next(consumer, 12 - first);
                assertThat(open.firstKey()).isEqualTo(first);
                // Writes are paced, so at least the second is in memory alone when its receipt comes.
                consumer.acknowledge(open.get(first));
                consumer.acknowledge(open.get(first + 1));
                pulsar.unload(team.topic, 0);
            }
            assertThat(pulsar.backlog(team.topic, Team.SUBSCRIPTION)).isZero();
        }
    }

    @Test
    void refusedMessageAloneComesAgainWithItsCountAndBecomesADeadLetter(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            String letters = team.topic + "-letters";
            Consumer<byte[]> reader = team.own(team.client
                    .newConsumer()
                    .topic(letters)
                    .subscriptionName("reader")
                    .subscribe());
            Consumer<byte[]> consumer = team.own(team.consumer("a")
                    .negativeAckRedeliveryDelay(100, TimeUnit.MILLISECONDS)
                    .acknowledgmentGroupTime(0, TimeUnit.SECONDS)
                    .deadLetterPolicy(DeadLetterPolicy.builder()
                            .maxRedeliverCount(2)
                            .deadLetterTopic(letters)
                            .build())
                    .subscribe());
            SortedMap<Integer, Message<byte[]>> messages = receiveCut(team, consumer);
            Message<byte[]> bad = messages.remove(7);
            for (Message<byte[]> message : messages.values()) {
                consumer.acknowledge(message);
            }

            for (int count = 1; count <= 2; count++) {
                consumer.negativeAcknowledge(bad);
                bad = Team.next(consumer);
                assertThat(List.of(Team.numberOf(bad), bad.getRedeliveryCount()))
                        .containsExactly(7, count);
            }
            consumer.negativeAcknowledge(bad);

            assertThat(Team.numberOf(Team.next(reader))).isEqualTo(7);
            team.awaitNoBacklog();
        }
    }

    @Test
    void timeoutAndRetryTopicBringAMessageBack(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {

            Consumer<byte[]> consumer = team.own(team.consumer("a")
                    .enableRetry(true)
                    .ackTimeout(1, TimeUnit.SECONDS)
                    .ackTimeoutTickTime(100, TimeUnit.MILLISECONDS)
                    .subscribe());
            team.sendBatch(0, 1);
            Team.next(consumer);

            Message<byte[]> timedOut = Team.next(consumer);
            assertThat(timedOut.getRedeliveryCount()).isPositive();

            consumer.reconsumeLater(timedOut, 1, TimeUnit.SECONDS);

            Message<byte[]> retried = Stream.generate(() -> Team.next(consumer))
                    .filter(message -> message.getTopicName().endsWith("-RETRY"))
                    .findFirst()
                    .orElseThrow();

            assertThat(Team.numberOf(retried)).isZero();
            team.awaitNoBacklog();
        }
    }

    /** An Avro schema's class. */
    public static final class Order {
        public int number;
    }

    @Test
    void partsKeepTheSchemaAndEachMessagesOwnFields(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Producer<Order> producer = team.own(team.client
                    .newProducer(Schema.AVRO(Order.class))
                    .topic(team.topic)
                    .producerName("shop")
                    .compressionType(CompressionType.ZSTD)
                    .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                    .create());
            var builder = team.client
                    .newConsumer(Schema.AUTO_CONSUME())
                    .topic(team.topic)
                    .subscriptionName(Team.SUBSCRIPTION)
                    .subscriptionType(SubscriptionType.Key_Shared);
            var consumer = team.own(builder.subscribe());
            var other = builder.subscribe();
            for (int n = 0; n < BATCH; n++) {
                Order order = new Order();
                order.number = n;
                producer.newMessage()
                        .key("k" + n)
                        .property("n", "" + n)
                        .eventTime(n + 1)
                        .value(order)
                        .sendAsync();
            }
            producer.flush();
            Team.next(other);
            other.close();

            assertThat(Stream.generate(() -> Team.next(consumer)).limit(BATCH)).allSatisfy(message -> {
                int n = (int) message.getValue().getField("number");
                assertThat(List.of(
                                message.getKey(),
                                message.getProperty("n"),
                                message.getEventTime(),
                                message.getSequenceId(),
                                message.getProducerName()))
                        .containsExactly("k" + n, "" + n, n + 1L, (long) n, "shop");
            });
        }
    }

    @Test
    void idThatAnApplicationSawWorksInGetInAReaderAndInASeek(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            pulsar.admin().topics().createSubscription(team.topic, "keeper", MessageId.earliest);
            Consumer<byte[]> consumer = team.own(team.consumer("a").subscribe());
            team.sendBatch(1_000, 1_001);
            consumer.acknowledge(Team.next(consumer));
            team.awaitNoBacklog();
            SortedMap<Integer, Message<byte[]>> messages = receiveCut(team, consumer);
            assertThat(messages.values()).extracting(Message::getMessageId).doesNotHaveDuplicates();
            for (Message<byte[]> message : messages.values()) {
                consumer.acknowledge(message);
            }
            team.awaitNoBacklog();
            MessageId id = MessageId.fromByteArray(
                    messages.get(BATCH - 1).getMessageId().toByteArray());

            assertThat(team.json("/get?id=" + id).findValuesAsText("key")).containsExactly(Payload.keyName(BATCH - 1));
            Reader<byte[]> reader = team.own(
                    team.client.newReader().topic(team.topic).startMessageId(id).create());
            List<Integer> read = new ArrayList<>();
            while (reader.hasMessageAvailable()) {
                read.add(Team.numberOf(reader.readNext(90, TimeUnit.SECONDS)));
            }
            assertThat(read).isEqualTo(IntStream.range(0, BATCH).boxed().toList());

            consumer.seek(id);
            SortedMap<Integer, Message<byte[]>> again = Team.next(consumer, BATCH);
            assertThat(again.keySet()).isEqualTo(messages.keySet());
            for (Message<byte[]> message : again.values()) {
                consumer.acknowledge(message);
            }
            team.awaitNoBacklog();
        }
    }

    @Test
    void soughtPartIsReplayedWholeThroughAnUnloadAndByASeekThatExcludesIt(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            pulsar.admin().topics().createSubscription(team.topic, "keeper", MessageId.earliest);
            Consumer<byte[]> consumer = team.own(team.consumer("a")
                    .enableBatchIndexAcknowledgment(true)
                    .isAckReceiptEnabled(true)
                    .acknowledgmentGroupTime(0, TimeUnit.SECONDS)
                    .subscribe());
            MessageId id = receiveCut(team, consumer).get(BATCH - 1).getMessageId();

            consumer.seek(id);
            // A batch of which a message is acknowledged comes again in parts, the sought one among them.
            consumer.acknowledge(Team.next(consumer, BATCH).get(0));
            pulsar.unload(team.topic, 0);
            for (Message<byte[]> message : Team.next(consumer, BATCH - 1).values()) {
                consumer.acknowledge(message);
            }
            team.awaitNoBacklog();

            pulsar.admin().topics().resetCursor(team.topic, Team.SUBSCRIPTION, id, /* isExcluded= */ true);
            assertThat(pulsar.backlog(team.topic, Team.SUBSCRIPTION)).isOne();
        }
    }

    @Test
    void expiredMessagesFreeTheirConsumer(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            pulsar.admin().namespaces().setMaxUnackedMessagesPerConsumer(team.namespace, 10);
            pulsar.unload(team.topic, 0);
            Consumer<byte[]> consumer = team.own(team.consumer("a").subscribe());
            team.sendBatch(0, 20);
            team.sendBatch(20, 40);
            Team.next(consumer, 20);
            assertThat(team.stats().getConsumers())
                    .singleElement()
                    .matches(one -> one.isBlockedConsumerOnUnackedMsgs() && one.getUnackedMessages() == 20);

            // Pulsar refuses for as long as the oldest message is younger than that.
            await().atMost(Team.PATIENCE).ignoreExceptions().until(() -> {
                pulsar.admin().topics().expireMessages(team.topic, Team.SUBSCRIPTION, 1);
                return true;
            });
            await().atMost(Team.PATIENCE).until(() -> pulsar.backlog(team.topic, Team.SUBSCRIPTION) < 2);
            team.sendBatch(40, 41);
            Message<byte[]> message;
            do {
                message = Team.next(consumer);
                consumer.acknowledge(message);
            } while (Team.numberOf(message) < 40);
            team.awaitNoBacklog();
        }
    }

    @Test
    void rateLimitHoldsMessagesBackUntilItIsLifted(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            var limit = DispatchRate.builder()
                    .dispatchThrottlingRateInMsg(10)
                    .dispatchThrottlingRateInByte(-1)
                    .ratePeriodInSecond(3_600);
            pulsar.admin().namespaces().setSubscriptionDispatchRate(team.namespace, limit.build());
            pulsar.unload(team.topic, 0);
            team.sendBatch(0, 20);
            team.sendBatch(20, 40);
            Consumer<byte[]> consumer = team.own(team.consumer("a").subscribe());

            assertThat(Team.next(consumer, 20).lastKey()).isEqualTo(19);
            assertThat(consumer.receive(500, TimeUnit.MILLISECONDS)).isNull();
            pulsar.admin()
                    .namespaces()
                    .setSubscriptionDispatchRate(
                            team.namespace,
                            limit.dispatchThrottlingRateInMsg(-1).build());
            assertThat(Team.next(consumer, 20).firstKey()).isEqualTo(20);
        }
    }

    @Test
    void transactionAcknowledgesOnCommitAndGivesBackOnAbort(Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            PulsarClient client = team.transactionalClient();
            ConsumerBuilder<byte[]> builder = KeySharedWorker.consumer(client, team.topic, Team.SUBSCRIPTION);
            Consumer<byte[]> consumer = builder.subscribe();
            SortedMap<Integer, Message<byte[]>> messages = receiveCut(team, consumer);
            var committed = client.newTransaction().build().get();
            var aborted = client.newTransaction().build().get();
            var open = client.newTransaction().build().get();
            for (int n = 0; n < BATCH; n++) {
                consumer.acknowledgeAsync(messages.get(n).getMessageId(), n < 10 ? aborted : n < 20 ? open : committed)
                        .get();
            }

            committed.commit().get();
            aborted.abort().get();
            assertThat(Team.next(consumer, 10).lastKey()).isEqualTo(9);
            consumer.close();
            pulsar.unload(team.topic, 0);

            Consumer<byte[]> next = team.own(builder.subscribe());
            SortedMap<Integer, Message<byte[]>> again = Team.next(next, 10);
            assertThat(again.lastKey()).isEqualTo(9);
            open.abort().get();
            again.putAll(Team.next(next, 10));
            assertThat(again).hasSize(20).containsKey(19);
            var last = client.newTransaction().build().get();
            for (Message<byte[]> message : again.values()) {
                next.acknowledgeAsync(message.getMessageId(), last).get();
            }
            last.commit().get();
            team.awaitNoBacklog();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void seekReplaysWhatATransactionHadCommittedOfABatch(boolean anotherIsOpen, Standalone pulsar) throws Exception {
        try (Team team = Team.served(pulsar)) {
            PulsarClient client = team.transactionalClient();
            Consumer<byte[]> consumer = team.own(KeySharedWorker.consumer(client, team.topic, Team.SUBSCRIPTION)
                    .subscribe());
            var transaction = client.newTransaction().build().get();
            SortedMap<Integer, Message<byte[]>> messages = receiveCut(team, consumer);
            consumer.acknowledgeAsync(messages.get(5).getMessageId(), transaction)
                    .get();
            transaction.commit().get();
            await().atMost(Team.PATIENCE).until(() -> team.stats().getUnackedMessages() == BATCH - 1);
            var another = client.newTransaction().build().get();
            if (anotherIsOpen) {
                consumer.acknowledgeAsync(messages.get(6).getMessageId(), another)
                        .get();
            }

            consumer.seek(MessageId.earliest);
            another.abort().get();

            assertThat(Team.next(consumer, BATCH)).containsKey(5);
        }
    }

    /** Sends a batch while another consumer has half of the keys, and returns all of it once that one has left. */
    private static SortedMap<Integer, Message<byte[]>> receiveCut(Team team, Consumer<byte[]> consumer)
            throws Exception {
        try (Consumer<byte[]> other = team.consumer("other").subscribe()) {
            team.sendBatch(0, BATCH);
            Team.next(other);
        }
        return Team.next(consumer, BATCH);
    }

    private static int sliceOf(int number) {
        return Slices.of(KeyHash.of(Payload.keyName(number)));
    }
}
