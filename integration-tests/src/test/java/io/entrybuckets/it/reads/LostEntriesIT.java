package io.entrybuckets.it.reads;

import static io.entrybuckets.client.Consistency.atLeast;
import static io.entrybuckets.it.reads.Store.assertRefused;
import static io.entrybuckets.it.reads.Store.textOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.ReadException.Reason;
import io.entrybuckets.client.ReadToken;
import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Standalone;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.common.policies.data.RetentionPolicies;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Strict reads of a key when another partition has lost entries, and when it only looks so. */
@ExtendWith(SharedBroker.class)
class LostEntriesIT {
    private static final String NOTE = "entry-buckets.first-ledger.v1";

    private Standalone pulsar;
    private PulsarClient client;
    private String topic;

    @BeforeEach
    void useSharedBroker(Standalone shared) throws Exception {
        pulsar = shared;
        createTopic();
    }

    private String createTopic() throws Exception {
        topic = Store.newName(pulsar, "persistent");
        pulsar.admin().topics().createPartitionedTopic(topic, 2);
        // Its cursor would keep the ledgers.
        pulsar.admin().topicPolicies().setDeduplicationStatus(topic, false);
        return topic;
    }

    private Store enable() throws Exception {
        Store store = new Store(pulsar, topic, false);
        client = store.classicClient();
        return store;
    }

    private String partition(int index) {
        return topic + "-partition-" + index;
    }

    private MessageId put(String to, String key, String value) throws Exception {
        try (var producer = client.newProducer(Schema.STRING).topic(to).create()) {
            return producer.newMessage().key(key).value(value).send();
        }
    }

    /** Trims one partition, and then has the topic keep everything again. */
    private void trim(int index, MessageId past) throws Exception {
        var topics = pulsar.admin().topics();
        long ledger = ((MessageIdAdv) past).getLedgerId();
        pulsar.admin().topicPolicies().setRetention(topic, new RetentionPolicies(0, 0));
        topics.unload(partition(index));
        await().atMost(Store.PATIENCE).until(() -> {
            topics.trimTopic(partition(index));
            return topics.getInternalStats(partition(index)).ledgers.stream()
                    .noneMatch(info -> info.ledgerId == ledger);
        });
        pulsar.admin().topicPolicies().removeRetention(topic);
        await().atMost(Store.PATIENCE)
                .until(() -> pulsar.admin().topicPolicies().getRetention(topic) == null);
        topics.unload(topic);
    }

    private Map<String, String> propertiesOf(int index) throws Exception {
        return pulsar.admin().topics().getInternalStats(partition(index)).properties;
    }

    private static void assertStaleValueIsRefused(Store store, String key) {
        assertThatThrownBy(() -> store.get(key)).hasMessageContaining("may have lost a newer one");
        assertRefused(() -> store.get(key), Reason.DROPPED, "write the key again", "-partition-N");
    }

    /** No publish time of its shows that a message is older than a later log. */
    private static PulsarClient withFastClock(Standalone broker) throws Exception {
        return PulsarClient.builder()
                .serviceUrl(broker.serviceUrl())
                .clock(Clock.offset(Clock.systemUTC(), Duration.ofHours(1)))
                .build();
    }

    private void putInBothAndRemakeOne() throws Exception {
        put(partition(0), "u4", "admin");
        put(partition(1), "u4", "revoked");
        pulsar.admin().topics().delete(partition(1));
        pulsar.admin().topics().createMissedPartitions(topic);
    }

    private void awaitNote(int index) {
        await().atMost(Store.PATIENCE).until(() -> propertiesOf(index).containsKey(NOTE));
    }

    @Test
    @BothVersions
    void keyThatMovedToAnAddedPartitionAndWasTrimmedThereIsRefused() throws Exception {
        try (Store store = enable()) {
            assertThat(((MessageIdAdv) put(topic, "u4", "admin")).getPartitionIndex())
                    .isEqualTo(1);
            pulsar.admin().topics().updatePartitionedTopic(topic, 4);
            MessageId revoked = put(topic, "u4", "revoked");
            assertThat(((MessageIdAdv) revoked).getPartitionIndex()).isEqualTo(3);
            trim(3, revoked);
            assertStaleValueIsRefused(store, "u4");

            pulsar.admin().topics().unload(partition(1));
            put(partition(1), "u4", "guest");
            assertThat(store.get("u4")).isEqualTo("guest");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void raisingRetentionDoesNotHideALoss(boolean enabledMeanwhile) throws Exception {
        try (var own = PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build()) {
            client = own;
            if (enabledMeanwhile) {
                pulsar.enable(topic);
            }
            put(partition(0), "u4", "admin");
            trim(1, put(partition(1), "u4", "revoked"));
        }
        try (Store store = enable()) {
            assertStaleValueIsRefused(store, "u4");
            pulsar.admin().topics().unload(topic);
            assertStaleValueIsRefused(store, "u4");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @BothVersions
    void partitionThatWasDeletedAndMadeAgainCountsAsALoss(boolean enabledMeanwhile) throws Exception {
        try (var own = withFastClock(pulsar)) {
            client = own;
            if (enabledMeanwhile) {
                pulsar.enable(topic);
            }
            putInBothAndRemakeOne();
        }
        try (Store store = enable()) {
            assertStaleValueIsRefused(store, "u4");

            // The doubt does not move on with the empty ledgers of later loads.
            awaitNote(1);
            pulsar.admin().topics().unload(partition(0));
            put(partition(0), "u4", "guest");
            pulsar.admin().topics().unload(partition(1));
            assertThat(store.get("u4")).isEqualTo("guest");
        }
    }

    @Test
    @Tag("slow")
    @BothVersions
    void topicThatHasLostNothingIsReadAfterGrowingAndUnloads() throws Exception {
        pulsar.admin().topicPolicies().setRetention(topic, new RetentionPolicies(60, 100));
        try (Store store = enable()) {
            put(partition(0), "u4", "admin");
            // The added logs must not pass for ones that were made with the topic, within 5 s of it.
            await().pollDelay(Duration.ofMillis(5_100)).until(() -> true);
            pulsar.admin().topics().updatePartitionedTopic(topic, 4);
            // Each load leaves an empty ledger, which Pulsar removes too.
            for (int load = 0; load < 3; load++) {
                assertThat(store.get("u4")).isEqualTo("admin");
                put(partition(load + 1), "other-" + load, "x");
                pulsar.admin().topics().unload(topic);
            }
            assertThat(store.get("u4")).isEqualTo("admin");
        }
    }

    @Test
    void topicThatWasDeletedAndMadeAgainHasLostNothing() throws Exception {
        pulsar.admin().topics().deletePartitionedTopic(topic);
        pulsar.admin().topics().createPartitionedTopic(topic, 2);
        try (Store store = enable()) {
            put(partition(0), "u4", "admin");
            assertThat(store.get("u4")).isEqualTo("admin");
        }
    }

    @Test
    @Tag("slow")
    void whatABrokerWithoutTheNarHasRemovedCountsAsALoss() throws Exception {
        try (Standalone own = Standalone.builder().start();
                var classic = withFastClock(own)) {
            pulsar = own;
            client = classic;
            String untouched = createTopic();
            String trimmed = createTopic();
            for (String noted : List.of(untouched, trimmed)) {
                topic = noted;
                pulsar.enable(topic);
                put(partition(0), "u4", "admin");
                awaitNote(1);
            }

            pulsar.broker().withNar(false).restart();
            trim(1, put(partition(1), "u4", "revoked"));
            String healthy = createTopic();
            put(partition(0), "u4", "admin");
            put(partition(1), "other", "x");
            String remade = createTopic();
            putInBothAndRemakeOne();

            pulsar.broker().withNar(true).restart();
            for (String each : List.of(trimmed, remade, untouched, healthy)) {
                topic = each;
                try (Store store = enable()) {
                    if (each.equals(trimmed) || each.equals(remade)) {
                        assertStaleValueIsRefused(store, "u4");
                    } else {
                        assertThat(store.get("u4")).as(each).isEqualTo("admin");
                    }
                }
            }
        }
    }

    @Test
    void nothingIsNotedUntilTheTopicIsEnabled() throws Exception {
        try (var own = PulsarClient.builder().serviceUrl(pulsar.serviceUrl()).build()) {
            client = own;
            put(partition(0), "u4", "admin");
        }
        assertThat(propertiesOf(1)).isEmpty();
        assertThat(propertiesOf(0)).isEmpty();
        assertThat(pulsar.admin().topics().getProperties(topic)).isNullOrEmpty();
        try (Store store = enable()) {
            awaitNote(1);
            pulsar.admin().topics().unload(topic);
            assertThat(store.get("u4")).isEqualTo("admin");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void mirrorKnowsWhetherItsSourceHasLostEntries(boolean lost) throws Exception {
        try (Store store = enable()) {
            ReadToken token = ReadToken.of(partition(0), put(partition(0), "u4", "admin"));
            MessageId other = put(partition(1), lost ? "u4" : "other", "revoked");
            assertThat(store.get("absent")).isEqualTo(Register.NOTHING);
            if (lost) {
                trim(1, other);
            }
            // Without a replicator, a mirror does not see the end of an open ledger.
            pulsar.admin().topics().unload(topic);
            String mirror = Store.newName(pulsar, "persistent");
            pulsar.admin().topics().createShadowTopic(mirror, topic);
            pulsar.enable(mirror);
            var reader = store.readerOf(mirror).create();
            if (lost) {
                assertRefused(() -> reader.get("u4", atLeast(token)), Reason.DROPPED, "partition 1");
            } else {
                assertThat(textOf(reader.get("u4", atLeast(token)))).isEqualTo("admin");
            }
        }
    }
}
