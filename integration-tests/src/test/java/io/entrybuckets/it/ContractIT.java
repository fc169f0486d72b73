package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.Transaction;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.provider.EnumSource;

/** What a {@link StreamConsumer} does at its edges, on both consumers. Each difference is a row of consuming.md. */
@ExtendWith(SharedBroker.class)
@org.junit.jupiter.params.ParameterizedClass
@EnumSource(Flavor.class)
class ContractIT {
    private static final Duration MOMENT = Duration.ofMillis(200);

    @org.junit.jupiter.params.Parameter
    Flavor flavor;

    private Group group;
    private PulsarClient client;
    private Producer<byte[]> producer;

    @BeforeEach
    void connect(Standalone pulsar) throws Exception {
        group = new Group(pulsar, 2, 2);
        client = group.own(flavor.connect(pulsar));
        producer = group.own(Publisher.producer(client, group.topic).create());
    }

    @AfterEach
    void close() throws Exception {
        group.close();
    }

    @Test
    void receiveWithNothingThereIsEmpty() throws Exception {
        var consumer = subscribe();
        assertThat(consumer.receive(Duration.ofMillis(10))).isNull();
        assertThat(consumer.receive(Duration.ofMillis(-1))).isNull();
        assertThat(consumer.async().receive(Duration.ofMillis(10)).get()).isNull();
        var none = consumer.receiveMulti(5, Duration.ofMillis(10));
        assertThat(none.count()).isZero();
        assertThatThrownBy(none::lastId).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> consumer.receive(null)).isInstanceOf(NullPointerException.class);
    }

    @Test
    void closedConsumerHandsNothingOverAndIgnoresAcknowledgements() throws Exception {
        var consumer = subscribe();
        send(3);
        MessageId id = consumer.receive().id();
        consumer.close();
        consumer.close();

        assertThatThrownBy(consumer::receive).isInstanceOf(PulsarClientException.AlreadyClosedException.class);
        consumer.acknowledgeCumulative(id);
        assertThat(values(subscribe(), 3)).containsExactlyInAnyOrder(0, 1, 2);
    }

    @Test
    void interruptedOrCancelledReceiveLosesNothing() throws Exception {
        var consumer = subscribe();
        Thread.currentThread().interrupt();
        assertThatThrownBy(consumer::receive)
                .isInstanceOf(PulsarClientException.class)
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
        consumer.async().receive().cancel(false);
        send(2);

        assertThat(values(consumer, 2)).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void acknowledgementCoversAllBeforeItInEverySegmentAlsoThroughBytes() throws Exception {
        var consumer = subscribe();
        send(20);
        var first = consumer.receiveMulti(12, Group.PATIENCE);
        List<Integer> rest = values(consumer, 8);
        MessageId copy = MessageId.fromByteArray(first.lastId().toByteArray());
        assertThat(copy).isEqualTo(first.lastId());
        consumer.acknowledgeCumulative(copy);
        consumer.acknowledgeCumulative(first.iterator().next().id(), null);
        assertThatThrownBy(() -> consumer.acknowledgeCumulative(null)).isInstanceOf(NullPointerException.class);
        consumer.close();

        assertThat(values(subscribe(), 8)).containsExactlyInAnyOrderElementsOf(rest);
    }

    @Test
    void builderHasTheSameDefaultsAndRefusals() throws Exception {
        send(1);
        var consumer = group.own(client.newStreamConsumer(Schema.bytes())
                .topic(group.topic)
                .subscriptionName("late")
                .subscribe());
        assertThat(consumer.consumerName()).matches("v5-stream-.{8}");
        assertThat(consumer.topic()).isEqualTo(group.topic);
        assertThat(consumer.receive(MOMENT)).isNull();

        for (var builder : List.of(
                client.newStreamConsumer(Schema.bytes()).topic(group.topic),
                client.newStreamConsumer(Schema.bytes()).subscriptionName("s"),
                consumer().namespace("public/default"))) {
            assertThatThrownBy(builder::subscribe)
                    .isInstanceOf(PulsarClientException.InvalidConfigurationException.class);
        }
    }

    @Test
    void undecodableValueFailsAloneAndAddedFieldTakesItsDefault() throws Exception {
        String topic = group.pulsar.createEnabledTopic(1, 1);
        group.own(client.newProducer(Schema.avro(Old.class)).topic(topic).create())
                .newMessage()
                .key("k")
                .value(new Old())
                .send();
        var consumer = group.own(client.newStreamConsumer(Schema.avro(Evolved.class))
                .topic(topic)
                .subscriptionName("s")
                .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST)
                .subscribe());
        Evolved evolved = consumer.receive().value();
        assertThat(evolved.item).isEqualTo("tea");
        assertThat(evolved.note).isNull();

        var numbers = group.own(client.newStreamConsumer(Schema.int32())
                .topic(group.topic)
                .subscriptionName("s")
                .subscribe());
        producer.newMessage().key("k").value(new byte[] {1}).send();
        producer.newMessage().key("k").value(new byte[] {0, 0, 0, 7}).send();
        var bad = numbers.receive();
        assertThatThrownBy(bad::value).isInstanceOf(RuntimeException.class);
        assertThat(bad.data()).containsExactly(1);
        assertThat(numbers.receive().value()).isEqualTo(7);
    }

    public static class Old {
        public String item = "tea";
    }

    public static class Evolved {
        public String item;
        public String note;
    }

    @Test
    void namespaceReadsPresentAndFutureTopicsAndOneAcknowledgementCoversAll() throws Exception {
        String namespace = "public/contract-" + flavor.name().toLowerCase(Locale.ROOT);
        group.pulsar.admin().namespaces().createNamespace(namespace);
        String present = sendToNewTopic(namespace, "present");
        var consumer = group.own(client.newStreamConsumer(Schema.bytes())
                .namespace(namespace)
                .subscriptionName("s")
                .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST)
                .subscribe());
        assertThat(consumer.topic()).isEqualTo("namespace://" + namespace);
        assertThat(consumer.receive().topic()).isEqualTo(present);

        String future = sendToNewTopic(namespace, "future");
        var last = consumer.receive();
        assertThat(last.topic()).isEqualTo(future);
        consumer.acknowledgeCumulative(last.id());

        await().atMost(Group.PATIENCE)
                .until(() -> group.pulsar.backlog(present, "s") + group.pulsar.backlog(future, "s") == 0);
    }

    private String sendToNewTopic(String namespace, String name) throws Exception {
        String topic = "topic://" + namespace + "/" + name;
        group.pulsar.createTopic(topic, 1, 4);
        group.pulsar.enable(topic);
        group.own(Publisher.producer(client, topic).create())
                .newMessage()
                .key("k")
                .value(new byte[1])
                .send();
        return topic;
    }

    @Test
    void commitAcknowledges() throws Exception {
        var transactional = group.own(TransactionsIT.connect(flavor, group.pulsar.serviceUrl()));
        var consumer = group.own(
                Worker.consumer(transactional, group.topic, Group.SUBSCRIPTION).subscribe());
        send(10);
        Transaction transaction = transactional.newTransaction();
        consumer.acknowledgeCumulative(consumer.receiveMulti(10, Group.PATIENCE).lastId(), transaction);
        assertThat(group.pulsar.backlog(group.topic, Group.SUBSCRIPTION)).isPositive();
        transaction.commit();

        group.awaitNoBacklog();
    }

    @Test
    void theyDifferOnAMissingTopic() throws Exception {
        var missing = consumer().topic(group.pulsar.newTopicName());
        assertThat(failureOf(() -> missing.subscribe().close()))
                .isEqualTo(ifOurs(PulsarClientException.NotFoundException.class));
    }

    @Test
    void theyDifferOnAnIdFromElsewhereAndOnACountOfZero() throws Exception {
        var consumer = subscribe();
        assertThat(failureOf(() -> consumer.acknowledgeCumulative(MessageId.latest())))
                .isEqualTo(ifOurs(IllegalArgumentException.class));
        assertThat(failureOf(() -> consumer.receiveMulti(0, MOMENT))).isEqualTo(ifOurs(IllegalArgumentException.class));
    }

    private Optional<Class<?>> ifOurs(Class<?> failure) {
        return flavor == Flavor.OURS ? Optional.of(failure) : Optional.empty();
    }

    private static Optional<Class<?>> failureOf(org.assertj.core.api.ThrowableAssert.ThrowingCallable call) {
        return Optional.ofNullable(org.assertj.core.api.Assertions.catchThrowable(call))
                .map(Object::getClass);
    }

    private StreamConsumerBuilder<byte[]> consumer() {
        return Worker.consumer(client, group.topic, Group.SUBSCRIPTION);
    }

    /** One name throughout, or the stock controller would keep the segments for the consumer that has closed. */
    private StreamConsumer<byte[]> subscribe() throws Exception {
        return group.own(consumer().consumerName("a").subscribe());
    }

    private void send(int count) throws Exception {
        for (int i = 0; i < count; i++) {
            producer.newMessage()
                    .key(Payload.keyName(i))
                    .value(new byte[] {(byte) i})
                    .send();
        }
    }

    private static List<Integer> values(StreamConsumer<byte[]> consumer, int count) throws Exception {
        List<Integer> values = new ArrayList<>();
        consumer.receiveMulti(count, Group.PATIENCE).forEach(message -> values.add((int) message.value()[0]));
        return values;
    }
}
