package io.entrybuckets.it.quorum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Three stock standalone clusters without the NAR, of which two must agree. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class QuorumClustersIT {
    private static final String SUBSCRIPTION = "audit";
    private static final List<String> NAMES = List.of("a", "b", "c");
    private static final Map<String, Standalone> CLUSTERS = new TreeMap<>();
    private static final Map<String, PulsarClient> CLIENTS = new TreeMap<>();

    private final Traffic traffic = new Traffic();
    private Quorum<ClusterTopic> quorum;

    @BeforeAll
    static void startClusters() throws Exception {
        for (String name : NAMES) {
            CLUSTERS.put(name, Standalone.builder().withNar(false).start());
            CLIENTS.put(name, Flavor.STOCK.connect(CLUSTERS.get(name)));
        }
    }

    @AfterAll
    static void stopClusters() throws Exception {
        CLIENTS.values().forEach(PulsarClient::shutdown);
        for (Standalone cluster : CLUSTERS.values()) {
            cluster.close();
        }
    }

    @BeforeEach
    void createTopics() throws Exception {
        Map<String, ClusterTopic> topics = new TreeMap<>();
        for (String name : NAMES) {
            int segments = 1 << NAMES.indexOf(name);
            topics.put(
                    name, new ClusterTopic(CLIENTS.get(name), CLUSTERS.get(name).createTopic(segments, 4 / segments)));
        }
        quorum = new Quorum<>(topics, 2);
    }

    @Test
    @Order(1)
    void forgedMessagesOnOneClusterChangeNothingAndAreReported() throws Exception {
        String topic = quorum.sources().get("a").topic();
        try (QuorumProducer<byte[]> producer = QuorumProducer.builder(Schema.bytes(), quorum, "writer")
                        .acknowledgements(3)
                        .create();
                QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), quorum, SUBSCRIPTION)
                        .stallAfter(Duration.ofSeconds(1))
                        .giveUpAfter(Duration.ofSeconds(5))
                        .create();
                Producer<byte[]> forger = CLIENTS.get("a")
                        .newProducer(Schema.bytes())
                        .topic(topic)
                        .create()) {
            QuorumProducer.Receipt last = traffic.send(producer, 2_000).get(1_999);
            traffic.receiveAll(reader);

            WriterSlot slot = last.slot();
            WriterSlot invented = new WriterSlot("nobody", 1, slot.index());
            long huge = Long.MAX_VALUE - 1;
            forge(forger, slot, last.offset());
            forge(forger, slot, last.offset() + 1);
            forge(forger, slot, huge);
            forge(forger, invented, 0);
            forger.newMessage().value(new byte[1 << 20]).send();

            List<Predicate<QuorumEvent<byte[]>>> reports = List.of(
                    event -> isDivergenceOfA(event, slot, last.offset()),
                    event -> isDivergenceOfA(event, slot, last.offset() + 1),
                    new QuorumEvent.Unconfirmed<byte[]>(slot, huge, huge, Set.of("a"))::equals,
                    new QuorumEvent.Unconfirmed<byte[]>(invented, 0, 0, Set.of("a"))::equals,
                    event -> event instanceof QuorumEvent.Rejected<byte[]> rejected
                            && rejected.cluster().equals("a"));
            await().atMost(Traffic.LIMIT).pollInSameThread().until(() -> {
                traffic.send(producer, 500);
                traffic.receiveAll(reader);
                return reports.stream()
                        .allMatch(report -> traffic.events.stream().anyMatch(report));
            });
            await().atMost(Traffic.LIMIT).until(() -> CLUSTERS.get("a").backlog(topic, SUBSCRIPTION) == 0);
        }
        traffic.checker.verdict().assertExactlyOnce();
        assertThat(traffic.eventsOf(QuorumEvent.Gap.class)).isEmpty();
        assertThat(traffic.eventsOf(QuorumEvent.Divergence.class)).hasSize(2);
    }

    @Test
    @Order(2)
    void killingOneClusterMidStreamLosesRepeatsAndReordersNothing() throws Exception {
        QuorumCheckpoint checkpoint;
        try (QuorumProducer<byte[]> producer =
                        QuorumProducer.builder(Schema.bytes(), quorum, "writer").create();
                QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), quorum, SUBSCRIPTION)
                        .create()) {
            AtomicBoolean more = new AtomicBoolean(true);
            CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> {
                while (more.get()) {
                    traffic.send(producer, 200);
                }
            });
            traffic.receiveUntil(reader, () -> traffic.checker.firstDeliveries() >= 5_000);
            CLUSTERS.get("b").broker().kill();
            long atKill = traffic.checker.published();
            traffic.receiveUntil(reader, () -> traffic.checker.firstDeliveries() >= atKill + 5_000);
            more.set(false);
            sending.get();
            checkpoint = reader.checkpoint();
        }

        // Both sides start again while the cluster is still dead.
        try (QuorumProducer<byte[]> producer =
                        QuorumProducer.builder(Schema.bytes(), quorum, "writer").create();
                QuorumReader<byte[]> reader = QuorumReader.builder(Schema.bytes(), quorum, SUBSCRIPTION)
                        .startFrom(checkpoint)
                        .create()) {
            traffic.send(producer, 1_000);
            traffic.receiveAll(reader);
        }
        traffic.checker.verdict().assertExactlyOnce();
        assertThat(traffic.eventsOf(QuorumEvent.Gap.class)).isEmpty();
        assertThat(traffic.eventsOf(QuorumEvent.Divergence.class)).isEmpty();
    }

    /** With an ordinary producer. The topic has one segment, so the key makes no difference. */
    private static void forge(Producer<byte[]> forger, WriterSlot slot, long offset) throws Exception {
        forger.newMessage()
                .property("quorum.stamp", "1:%d:%d:%x:%s".formatted(offset, slot.index(), slot.epoch(), slot.writer()))
                .property("quorum.key", Payload.keyName(0))
                .value(new Payload(0, Integer.MAX_VALUE, 0).encode(Payload.MIN_BYTES))
                .send();
    }

    private static boolean isDivergenceOfA(QuorumEvent<byte[]> event, WriterSlot slot, long offset) {
        return event instanceof QuorumEvent.Divergence<byte[]> divergence
                && divergence.slot().equals(slot)
                && divergence.offset() == offset
                && divergence.sides().get(1).equals(Set.of("a"));
    }
}
