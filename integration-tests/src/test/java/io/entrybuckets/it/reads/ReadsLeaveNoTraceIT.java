package io.entrybuckets.it.reads;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.it.BothVersions;
import io.entrybuckets.it.EarlierRelease;
import io.entrybuckets.it.SharedBroker;
import io.entrybuckets.testkit.Standalone;
import java.nio.file.Path;
import java.util.Map;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.common.policies.data.BacklogQuota;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What stock clients see of a topic that has been read. */
@BothVersions
@ExtendWith(SharedBroker.class)
class ReadsLeaveNoTraceIT {
    private static final int GETS = 400;
    private static final int WAIT_SECONDS = 20;

    @Test
    void getsFillNoQuotaAndHoldUpNoStockReader(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, false)) {
            var topics = pulsar.admin().topics();
            topics.createSubscription(store.topic, "away", MessageId.earliest);
            pulsar.admin()
                    .topicPolicies()
                    .setBacklogQuota(
                            store.topic,
                            BacklogQuota.builder()
                                    .limitSize(GETS * 10)
                                    .retentionPolicy(BacklogQuota.RetentionPolicy.producer_exception)
                                    .build());
            writeOneAndGetOften(store);
            assertThat(topics.getInternalStats(store.topic).numberOfEntries).isEqualTo(1);

            topics.unload(store.topic);
            assertStockClientsReadTheOne(store);
            store.classicProducer().create().send("within the quota");
        }
    }

    @Test
    void getOfAnEmptyTopicLeavesItsSchemaToTheFirstConsumer(Standalone pulsar) throws Exception {
        try (Store store = Store.classic(pulsar, 0, false)) {
            assertThat(store.get("k")).isEqualTo(Register.NOTHING);
            assertThat(pulsar.admin().schemas().getAllSchemas(store.topic)).isEmpty();
            assertStockConsumerSetsTheSchema(store);
            assertThat(store.get("k")).isEqualTo("v");
        }
    }

    @Test
    @Tag("slow")
    void markersOfTheFirstReleaseHoldUpNobody(@TempDir Path directory) throws Exception {
        try (Standalone pulsar = Standalone.builder()
                        .withNar(EarlierRelease.nar(directory))
                        .start();
                Store written = Store.classic(pulsar, 0, false);
                Store unread = Store.classic(pulsar, 0, false);
                Store empty = Store.classic(pulsar, 0, false)) {
            var topics = pulsar.admin().topics();
            MessageId only = writeOneAndGetOften(written);
            empty.get("k");
            unread.classicProducer().create().newMessage().key("k").value("v").send();
            assertThat(topics.getInternalStats(written.topic).numberOfEntries).isEqualTo(1 + GETS);
            assertThat(topics.getInternalStats(empty.topic).numberOfEntries).isEqualTo(1);

            pulsar.broker().withNar(true).restart();
            assertStockClientsReadTheOne(unread);
            assertStockClientsReadTheOne(written);
            assertThat(topics.getLastMessageId(written.topic)).isEqualTo(only);
            assertThat(written.get("k")).isEqualTo("v");
            assertStockConsumerSetsTheSchema(empty);
        }
    }

    private static MessageId writeOneAndGetOften(Store store) throws Exception {
        try (var producer = store.classicProducer().enableBatching(false).create()) {
            MessageId id = producer.newMessage().key("k").value("v").send();
            for (int get = 0; get < GETS; get++) {
                assertThat(store.get("k")).isEqualTo("v");
            }
            return id;
        }
    }

    private static void assertStockClientsReadTheOne(Store store) throws Exception {
        var stock = store.classicClient();
        var reader = stock.newReader(Schema.STRING)
                .topic(store.topic)
                .startMessageId(MessageId.earliest)
                .create();
        assertThat(reader.hasMessageAvailableAsync().get(WAIT_SECONDS, SECONDS)).isTrue();
        assertThat(reader.readNext().getValue()).isEqualTo("v");
        assertThat(reader.hasMessageAvailableAsync().get(WAIT_SECONDS, SECONDS)).isFalse();
        var table = stock.newTableViewBuilder(Schema.STRING).topic(store.topic).createAsync();
        assertThat(table.get(WAIT_SECONDS, SECONDS).entrySet()).containsExactly(Map.entry("k", "v"));
    }

    private static void assertStockConsumerSetsTheSchema(Store store) throws Exception {
        var consumer = store.classicClient()
                .newConsumer(Schema.STRING)
                .topic(store.topic)
                .subscriptionName("stock")
                .subscribe();
        store.classicProducer().create().newMessage().key("k").value("v").send();
        assertThat(consumer.receive(WAIT_SECONDS, SECONDS).getValue()).isEqualTo("v");
    }
}
