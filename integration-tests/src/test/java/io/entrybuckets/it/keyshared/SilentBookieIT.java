package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.it.BothVersions;
import io.entrybuckets.testkit.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.common.policies.data.ManagedLedgerInternalStats.CursorStats;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing here gives up on the bookie, so only the plugin's own limit can end the wait for its last write. */
@Tag("slow")
@BothVersions
class SilentBookieIT {
    /** As on Pulsar 4.2 by default. */
    private static final int MAX_GAPS = 1_000;

    enum Before {
        ALL_IS_STORED,
        WRITE_HANGS,
        CONSUMER_HAS_LEFT
    }

    private static Cluster pulsar;

    @BeforeAll
    static void start() throws Exception {
        pulsar = Cluster.builder()
                .setting(Cluster.SESSION_SETTING, Cluster.LONGEST_SESSION_MILLIS)
                .setting("bookkeeperClientTimeoutInSeconds", 3_600)
                .setting("managedLedgerCacheEvictionTimeThresholdMillis", 600_000)
                .setting("managedLedgerMaxUnackedRangesToPersistInMetadataStore", MAX_GAPS)
                .start();
    }

    @AfterAll
    static void stop() throws Exception {
        pulsar.close();
    }

    /** Pulsar forces the close of a bundle's topics, and not that of a single one. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void unloadEndsAndKeepsWhatWasAcknowledgedBehindAWriteThatHangs(boolean wholeBundle) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = subscribe(team);
            SortedMap<Integer, Message<byte[]>> open = receiveAfterAWrite(team, consumer);

            try (AutoCloseable silence = silenceBookie()) {
                beginWrite(team, consumer, open.get(1));
                consumer.acknowledge(open.get(2));
                consumer.acknowledge(open.get(4));
                if (wholeBundle) {
                    pulsar.unload(team.topic, 0);
                } else {
                    pulsar.admin().topics().unload(team.topic);
                }
            }

            assertThatOnlyTheseComeAgain(team, consumer, 3, 5);
        }
    }

    @Test
    void seekReplaysAllThoughTheLastWriteWentOutOfTurn() throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = subscribe(team);
            SortedMap<Integer, Message<byte[]>> open = receiveAfterAWrite(team, consumer);
            CompletableFuture<Void> seek;

            try (AutoCloseable silence = silenceBookie()) {
                beginWrite(team, consumer, open.get(1));
                Map<String, Long> hanging = cursor(team).properties;
                consumer.acknowledge(open.get(2));
                consumer.close();
                seek = pulsar.admin().topics().resetCursorAsync(team.topic, Team.SUBSCRIPTION, MessageId.earliest);
                await().atMost(Team.PATIENCE)
                        .until(() -> !cursor(team).properties.equals(hanging));
                assertThat(seek).isNotDone();
            }

            seek.get();
            assertThatOnlyTheseComeAgain(team, subscribe(team), 0, 1, 2, 3, 4, 5);
        }
    }

    /** With so many, Pulsar would put them on the bookie as it closes the cursor. */
    @ParameterizedTest
    @EnumSource
    void unloadEndsAndKeepsThousandsOfGaps(Before before) throws Exception {
        try (Team team = Team.served(pulsar)) {
            Consumer<byte[]> consumer = subscribe(team);
            int messages = 4 * MAX_GAPS;
            try (Producer<byte[]> producer =
                    team.producer().enableBatching(false).create()) {
                IntStream.range(0, messages)
                        .forEach(n -> producer.newMessage()
                                .value(("" + n).getBytes(UTF_8))
                                .sendAsync());
                producer.flush();
            }
            SortedMap<Integer, Message<byte[]>> open = Team.next(consumer, messages);
            List<MessageId> odd = IntStream.range(0, messages / 2)
                    .mapToObj(n -> open.remove(2 * n + 1).getMessageId())
                    .toList();
            if (before != Before.WRITE_HANGS) {
                consumer.acknowledge(odd);
                await().atMost(Team.PATIENCE)
                        .until(() -> cursor(team).totalNonContiguousDeletedMessagesRange > MAX_GAPS);
            }
            if (before == Before.CONSUMER_HAS_LEFT) {
                consumer.close();
            }
            awaitLastWrite(team);

            try (AutoCloseable silence = silenceBookie()) {
                if (before == Before.WRITE_HANGS) {
                    beginWrite(team, consumer, open.remove(0));
                    consumer.acknowledge(odd);
                }
                pulsar.admin().topics().unload(team.topic);
            }

            assertThatOnlyTheseComeAgain(
                    team,
                    before == Before.CONSUMER_HAS_LEFT ? subscribe(team) : consumer,
                    open.keySet().toArray(Integer[]::new));
        }
    }

    /** The first write after a load has to make that ledger. The messages come from the broker's cache. */
    @Test
    void unloadKeepsWhatWasAcknowledgedWhileTheCursorWaitsForALedger() throws Exception {
        try (Team team = Team.served(pulsar)) {
            pulsar.admin().topics().unload(team.topic);
            team.own(team.client
                    .newConsumer()
                    .topic(team.topic)
                    .subscriptionName("keeps-the-cache")
                    .startPaused(true)
                    .subscribe());
            team.sendBatch(0, 4);
            Consumer<byte[]> consumer;

            try (AutoCloseable silence = silenceBookie()) {
                consumer = subscribe(team);
                SortedMap<Integer, Message<byte[]>> open = Team.next(consumer, 4);
                await().atMost(Team.PATIENCE).until(() -> cursor(team).state, "SwitchingLedger"::equals);
                consumer.acknowledge(open.get(0));
                consumer.acknowledge(open.get(2));
                pulsar.admin().topics().unload(team.topic);
            }

            assertThatOnlyTheseComeAgain(team, consumer, 1, 3);
        }
    }

    /** Returns message 1, which is an entry of its own, and the batch of 2 to 5. */
    private static SortedMap<Integer, Message<byte[]>> receiveAfterAWrite(Team team, Consumer<byte[]> consumer)
            throws Exception {
        team.sendBatch(0, 1);
        consumer.acknowledge(Team.next(consumer));
        team.awaitNoBacklog();
        team.sendBatch(1, 2);
        team.sendBatch(2, 6);
        return Team.next(consumer, 5);
    }

    /** Acknowledges the first open entry. The cursor passes that in memory as the next write begins. */
    private static void beginWrite(Team team, Consumer<byte[]> consumer, Message<byte[]> first) throws Exception {
        String before = cursor(team).markDeletePosition;
        consumer.acknowledge(first);
        await().atMost(Team.PATIENCE)
                .until(() -> !cursor(team).markDeletePosition.equals(before));
    }

    /** Writes are a second apart, for as long as there is anything new. */
    private static void awaitLastWrite(Team team) {
        AtomicLong last = new AtomicLong(-1);
        await().atMost(Team.PATIENCE).during(Duration.ofSeconds(2)).until(() -> {
            long entry = cursor(team).cursorLedgerLastEntry;
            return last.getAndSet(entry) == entry;
        });
    }

    private static CursorStats cursor(Team team) throws Exception {
        return pulsar.admin().topics().getInternalStats(team.topic).cursors.get(Team.SUBSCRIPTION);
    }

    private static AutoCloseable silenceBookie() throws Exception {
        pulsar.bookie().freeze();
        return pulsar.bookie()::thaw;
    }

    private static Consumer<byte[]> subscribe(Team team) throws Exception {
        return team.own(team.consumer("a")
                .enableBatchIndexAcknowledgment(true)
                .isAckReceiptEnabled(true)
                .acknowledgmentGroupTime(0, TimeUnit.SECONDS)
                .subscribe());
    }

    private static void assertThatOnlyTheseComeAgain(Team team, Consumer<byte[]> consumer, Integer... numbers)
            throws Exception {
        SortedMap<Integer, Message<byte[]>> again = Team.next(consumer, numbers.length);
        assertThat(again).containsOnlyKeys(numbers);
        for (Message<byte[]> message : again.values()) {
            consumer.acknowledge(message);
        }
        team.awaitNoBacklog();
    }
}
