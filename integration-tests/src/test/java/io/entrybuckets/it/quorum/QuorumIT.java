package io.entrybuckets.it.quorum;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The producer and the reader, with three topics of different layouts on one broker in the place of three clusters. */
@ExtendWith(SharedBroker.class)
class QuorumIT {
    private static final String SUBSCRIPTION = "audit";

    private final Traffic traffic = new Traffic();
    private Standalone pulsar;
    private PulsarClient client;
    private Map<String, ClusterTopic> topics;

    @BeforeEach
    void createTopics(Standalone broker) throws Exception {
        pulsar = broker;
        client = Flavor.STOCK.connect(pulsar);
        topics = new TreeMap<>(Map.of(
                "a", new ClusterTopic(client, pulsar.createTopic(1, 4)),
                "b", new ClusterTopic(client, pulsar.createTopic(2, 2)),
                "c", new ClusterTopic(client, pulsar.createTopic(4, 1))));
    }

    @AfterEach
    void closeClient() throws Exception {
        client.close();
    }

    private Quorum<ClusterTopic> quorum(int threshold, String... names) {
        return new Quorum<>(Stream.of(names).collect(Collectors.toMap(name -> name, topics::get)), threshold);
    }

    private QuorumProducer<byte[]> producer(String writer) {
        return QuorumProducer.builder(Schema.bytes(), quorum(2, "a", "b", "c"), writer)
                .acknowledgements(3)
                .create();
    }

    private QuorumReader.Builder<byte[]> reader() {
        return QuorumReader.builder(Schema.bytes(), quorum(2, "a", "b", "c"), SUBSCRIPTION);
    }

    @Test
    void messageComesAsItWasSentAndOneClusterStillReadsAlone() throws Exception {
        Quorum<ClusterTopic> all = quorum(3, "a", "b", "c");
        Instant time = Instant.ofEpochMilli(1_234_567);
        try (QuorumProducer<String> producer =
                        QuorumProducer.builder(Schema.string(), all, "writer").create();
                QuorumReader<String> reader =
                        QuorumReader.builder(Schema.string(), all, SUBSCRIPTION).create();
                StreamConsumer<byte[]> plain = client.newStreamConsumer(Schema.bytes())
                        .topic(topics.get("a").topic())
                        .subscriptionName("plain")
                        .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST)
                        .subscribe()) {
            QuorumProducer.Receipt receipt = producer.newMessage()
                    .key("käse")
                    .value("v")
                    .property("p", "q")
                    .eventTime(time)
                    .send()
                    .get();
            assertThat(reader.receive(Traffic.LIMIT))
                    .isEqualTo(new QuorumEvent.Configured<>(all.sources().keySet(), 3));
            QuorumMessage<String> message = (QuorumMessage<String>) reader.receive(Traffic.LIMIT);
            assertThat(List.of(message.key(), message.value(), message.properties(), message.eventTime()))
                    .containsExactly(Optional.of("käse"), "v", Map.of("p", "q"), Optional.of(time));
            assertThat(new QuorumProducer.Receipt(message.slot(), message.offset()))
                    .isEqualTo(receipt);

            producer.newMessage().value("").send().get();
            QuorumMessage<String> bare = (QuorumMessage<String>) reader.receive(Traffic.LIMIT);
            assertThat(List.of(bare.key(), bare.value(), bare.properties(), bare.eventTime()))
                    .containsExactly(Optional.empty(), "", Map.of(), Optional.empty());

            Message<byte[]> copy = plain.receive(Traffic.LIMIT);
            assertThat(copy.value()).asString().isEqualTo("v");
            assertThat(copy.properties()).containsEntry("p", "q").containsEntry("quorum.key", "käse");
        }
    }

    @Test
    @Tag("slow")
    void keysStayInOrderThroughSeveralWritersARestartAndASplit() throws Exception {
        pulsar.enable(topics.get("b").topic());
        try (PulsarClient ours = Flavor.OURS.connect(pulsar)) {
            topics.put("b", new ClusterTopic(ours, topics.get("b").topic()));
            try (QuorumReader<byte[]> reader = QuorumReader.builder(
                                    Schema.bytes(), quorum(3, "a", "b", "c"), SUBSCRIPTION)
                            .create();
                    QuorumProducer<byte[]> odd = producer("odd")) {
                for (int run = 0; run < 2; run++) {
                    try (QuorumProducer<byte[]> even = producer("even")) {
                        traffic.send(even, 0, 300, Payload.MIN_BYTES);
                        traffic.send(odd, 1, 300, Payload.MIN_BYTES);
                    }
                    if (run == 0) {
                        traffic.receiveUntil(reader, () -> traffic.checker.firstDeliveries() == 100);
                        pulsar.topics().splitSegment(topics.get("a").topic(), 0);
                    }
                }
                traffic.receiveAll(reader);
            }
        }
        traffic.checker.verdict().assertExactlyOnce();
        assertThat(traffic.events)
                .allMatch(event -> event instanceof QuorumEvent.Configured || event instanceof QuorumEvent.Stall);
    }

    @Test
    @Tag("slow")
    void copyThatWaitsInOneSegmentHoldsUpNoSplitOfAnother() throws Exception {
        try (QuorumProducer<byte[]> lone = QuorumProducer.builder(Schema.bytes(), quorum(1, "b"), "lone")
                        .create();
                QuorumProducer<byte[]> producer = producer("writer");
                QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), quorum(2, "a", "b"), SUBSCRIPTION)
                        .stallAfter(Duration.ofMillis(200))
                        .create()) {
            // Without a key it is in slot 0, and so in segment 0.
            lone.newMessage().value(new byte[1]).send().get();
            traffic.receiveUntil(
                    reader, () -> !traffic.eventsOf(QuorumEvent.Stall.class).isEmpty());

            traffic.send(producer, 200);
            pulsar.topics().splitSegment(topics.get("b").topic(), 1);
            traffic.send(producer, 200);
            traffic.receiveAll(reader);
        }

        traffic.checker.verdict().assertExactlyOnce();
        assertThat(pulsar.backlog(topics.get("b").topic(), SUBSCRIPTION))
                .as("the lone copy is kept")
                .isPositive();
    }

    @Test
    @Tag("slow")
    void loneCopiesInSplitParentsHoldUpNoMessage() throws Exception {
        leaveLoneCopiesInSplitParents();
        try (QuorumProducer<byte[]> producer = producer("writer");
                QuorumReader<byte[]> reader =
                        reader().stallAfter(Duration.ofMillis(200)).create()) {
            traffic.send(producer, 200);
            traffic.receiveAll(reader);
        }
        traffic.checker.verdict().assertExactlyOnce();
        assertThat(traffic.events)
                .allMatch(event -> event instanceof QuorumEvent.Configured || event instanceof QuorumEvent.Stall);
    }

    @Test
    @Tag("slow")
    void loneCopiesInSplitParentsHoldUpNoRestartOfTheirWriter() throws Exception {
        leaveLoneCopiesInSplitParents();
        try (QuorumProducer<byte[]> restarted = producer("only-a");
                QuorumReader<byte[]> reader =
                        reader().stallAfter(Duration.ofMillis(200)).create()) {
            WriterSlot slot =
                    restarted.newMessage().value(new byte[1]).send().get().slot();

            assertThat(nextMessage(reader).slot()).isEqualTo(slot);
        }
    }

    /** The setting only shortens the two minutes for which a copy may be on its way: no silence drops a lone copy. */
    @Test
    @Tag("slow")
    void loneCopiesAreDroppedOnceTheOtherClustersAreReadToTheirEnd() throws Exception {
        leaveLoneCopiesInSplitParents();
        try (QuorumReader<byte[]> reader = reader().stallAfter(Duration.ofMillis(200))
                .giveUpAfter(Duration.ofSeconds(1))
                .create()) {
            traffic.receiveUntil(
                    reader,
                    () -> traffic.eventsOf(QuorumEvent.Unconfirmed.class).size() == 2);
            for (ClusterTopic topic : topics.values()) {
                await().atMost(Traffic.LIMIT).until(() -> pulsar.backlog(topic.topic(), SUBSCRIPTION) == 0);
            }
        }
    }

    private void leaveLoneCopiesInSplitParents() throws Exception {
        topics.put("b", new ClusterTopic(client, pulsar.createTopic(1, 2)));
        for (String name : List.of("a", "b")) {
            try (QuorumProducer<byte[]> lone = QuorumProducer.builder(Schema.bytes(), quorum(1, name), "only-" + name)
                    .create()) {
                lone.newMessage().value(new byte[1]).send().get();
            }
            pulsar.topics().splitSegment(topics.get(name).topic(), 0);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STOCK", "OURS"})
    void aMisspeltTopicIsReportedAndNotCreated(Flavor flavor) throws Exception {
        String misspelt = pulsar.newTopicName();
        try (PulsarClient own = flavor.connect(pulsar)) {
            Quorum<ClusterTopic> one = new Quorum<>(Map.of("a", new ClusterTopic(own, misspelt)), 1);
            try (QuorumProducer<byte[]> producer = QuorumProducer.builder(Schema.bytes(), one, "writer")
                            .sendTimeout(Duration.ofHours(1))
                            .create();
                    QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), one, SUBSCRIPTION)
                            .create()) {
                assertThat(producer.newMessage().value(new byte[1]).send())
                        .failsWithin(Traffic.LIMIT)
                        .withThrowableThat()
                        .withMessageContaining(misspelt + " does not exist");
                assertThat(reader.receive(Traffic.LIMIT)).isInstanceOf(QuorumEvent.Configured.class);
                assertThat(((QuorumEvent.Unreachable<byte[]>) reader.receive(Traffic.LIMIT)).cause())
                        .isInstanceOf(PulsarClientException.NotFoundException.class);
            }
        }
        assertThat(pulsar.topics().listScalableTopics("public/default"))
                .isNotEmpty()
                .doesNotContain(misspelt);
    }

    @Test
    void resumesFromACheckpointExactly() throws Exception {
        try (QuorumProducer<byte[]> producer = producer("writer")) {
            traffic.send(producer, 600);
        }
        byte[] stored;
        try (QuorumReader<byte[]> reader = reader().create()) {
            receiveAndAcknowledgeOnlyAPart(reader);
            stored = reader.checkpoint().toByteArray();
        }
        QuorumCheckpoint checkpoint = QuorumCheckpoint.fromByteArray(stored);
        try (QuorumReader<byte[]> reader = reader().startFrom(checkpoint).create()) {
            traffic.receiveAll(reader);
            assertThatThrownBy(() -> reader.acknowledge(checkpoint)).isInstanceOf(IllegalArgumentException.class);
            for (ClusterTopic topic : topics.values()) {
                await().atMost(Traffic.LIMIT).until(() -> pulsar.backlog(topic.topic(), SUBSCRIPTION) == 0);
            }
        }
        traffic.checker.verdict().assertExactlyOnce();
        assertThat(traffic.events).allMatch(QuorumEvent.Configured.class::isInstance);
    }

    @Test
    void resumesFromAcknowledgementsWithoutLoss() throws Exception {
        try (QuorumProducer<byte[]> producer = producer("writer")) {
            traffic.send(producer, 600);
        }
        try (QuorumReader<byte[]> reader = reader().create()) {
            receiveAndAcknowledgeOnlyAPart(reader);
        }
        List<Payload> unacknowledged = List.copyOf(traffic.received.subList(300, 400));
        traffic.received.clear();
        try (QuorumReader<byte[]> reader = reader().create()) {
            traffic.receiveAll(reader);
            // Slots keep no order among them, so a repeat may come after the last new message.
            traffic.receiveUntil(reader, () -> traffic.received.containsAll(unacknowledged));
        }
        traffic.checker.verdict().assertCompleteAndOrdered();
        assertThat(traffic.events).noneMatch(event -> event instanceof QuorumEvent.Gap<byte[]> gap && !gap.atStart());
    }

    /** Receives 400 messages, and acknowledges 300. */
    private void receiveAndAcknowledgeOnlyAPart(QuorumReader<byte[]> reader) throws Exception {
        traffic.receiveUntil(reader, () -> traffic.checker.firstDeliveries() == 300, () -> {});
        QuorumCheckpoint part = reader.checkpoint();
        traffic.receiveUntil(reader, () -> traffic.checker.firstDeliveries() == 400, () -> {});
        reader.acknowledge(part);
    }

    @Test
    void clustersAreAddedRemovedAndReplacedWhileItRuns() throws Exception {
        try (QuorumProducer<byte[]> producer = QuorumProducer.builder(Schema.bytes(), quorum(2, "a", "b"), "writer")
                        .create();
                QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), quorum(2, "a", "b"), SUBSCRIPTION)
                        .create()) {
            Quorum<ClusterTopic> replaced = new Quorum<>(Map.of("b", topics.get("a"), "c", topics.get("c")), 2);
            for (Quorum<ClusterTopic> next : List.of(quorum(2, "a", "b", "c"), quorum(2, "b", "c"), replaced)) {
                traffic.send(producer, 200);
                traffic.receiveAll(reader);
                producer.reconfigure(next, next.sources().size());
                traffic.send(producer, 200);
                reader.reconfigure(next);
            }
            traffic.receiveAll(reader);
        }
        traffic.checker.verdict().assertExactlyOnce();
        assertThat(traffic.eventsOf(QuorumEvent.Configured.class)).hasSize(4);
        assertThat(traffic.eventsOf(QuorumEvent.Gap.class)).isEmpty();
    }

    @Test
    void messageThatTwoClustersMissedIsAGap() throws Exception {
        try (QuorumProducer<byte[]> producer = producer("writer");
                QuorumReader<byte[]> reader = reader().create()) {
            WriterSlot slot =
                    producer.newMessage().value(new byte[] {0}).send().get().slot();
            producer.reconfigure(quorum(1, "a"), 1);
            producer.newMessage().value(new byte[] {1}).send().get();
            producer.reconfigure(quorum(2, "a", "b", "c"), 3);
            producer.newMessage().value(new byte[] {2}).send().get();

            List<Object> seen = new ArrayList<>();
            while (!seen.contains(2L)) {
                QuorumEvent<byte[]> event = requireNonNull(reader.receive(Traffic.LIMIT));
                if (event instanceof QuorumMessage<byte[]> message) {
                    seen.add(message.offset());
                } else if (event instanceof QuorumEvent.Gap<byte[]> gap) {
                    seen.add(List.of(gap.slot(), gap.fromOffset(), gap.toOffset(), gap.atStart()));
                }
            }
            assertThat(seen).containsExactly(0L, List.of(slot, 1L, 1L, false), 2L);
        }
    }

    @Test
    void backlogThatTheClustersInterleaveDifferentlyIsReadWithinASmallBudget() throws Exception {
        try (QuorumProducer<byte[]> producer = producer("writer")) {
            // The one segment of "a" holds these ahead of all else, and "c" serves the others at once beside them.
            for (int i = 0; i < 100; i++) {
                producer.newMessage().value(new byte[10_000]).send();
            }
            traffic.send(producer, 0, 150, 10_000);
        }
        int unkeyed = 0;
        Checker.Tally application = traffic.checker.consumer("reader");
        try (QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), quorum(2, "a", "c"), SUBSCRIPTION)
                .memoryBytes(1 << 20)
                .create()) {
            while (unkeyed < 100 || traffic.checker.verdict().missing() > 0) {
                QuorumMessage<byte[]> message = nextMessage(reader);
                if (message.key().isPresent()) {
                    application.handle(Payload.decode(message.value()));
                } else {
                    assertThat(message.offset()).isEqualTo(unkeyed++);
                }
                reader.acknowledge();
            }
        }
        traffic.checker.verdict().assertExactlyOnce();
    }

    private static QuorumMessage<byte[]> nextMessage(QuorumReader<byte[]> reader) throws Exception {
        long startNanos = System.nanoTime();
        QuorumEvent<byte[]> event = null;
        while (!(event instanceof QuorumMessage<byte[]> message)) {
            assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
                    .as("the wait, with %s", event)
                    .isLessThan(Traffic.LIMIT);
            event = reader.receive(Traffic.LIMIT);
        }
        return message;
    }
}
