package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Cluster;
import java.net.URLEncoder;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A broker hears nothing of what changes while it is cut off from ZooKeeper, and must catch up when it is back. One gap
 * serves all the tests: the other broker makes every change in it.
 */
@Tag("slow")
class MetadataGapIT {
    /** Its bundles keep the anchor apart from the segment that is split, and from that one's children. */
    private static final String SPREAD = "public/spread";

    private static final String SPLIT = "topic://" + SPREAD + "/orders";

    private static Cluster cluster;
    private static Broker cutOff;
    private static Broker other;
    private static Shop shop;
    private static Shop elsewhere;
    private static StreamConsumer<byte[]> ofGrown;
    private static StreamConsumer<byte[]> ofSplit;
    private static StreamConsumer<byte[]> ofDisabled;
    private static StreamConsumer<byte[]> ofUnsubscribed;
    private static StreamConsumer<byte[]> ofNamespace;
    private static TopicReader<byte[]> readerOfDisabled;

    @BeforeAll
    static void changeEverythingInAGap() throws Exception {
        cluster = Cluster.builder()
                .metadataRelayed()
                .setting(Cluster.SESSION_SETTING, Cluster.LONGEST_SESSION_MILLIS)
                .start();
        cutOff = cluster.brokers().get(0);
        other = cluster.other(cutOff);
        shop = new Shop(cluster);
        elsewhere = new Shop(cluster);
        String disabled = shop.createScalable("disabled", 1);
        String unsubscribed = shop.createScalable("unsubscribed", 1);
        cluster.move(disabled, 0, cutOff);
        // This starts the topic's controller on the other broker.
        other.admin().scalableTopics().getStats(unsubscribed);
        cluster.topics().createScalableTopic(elsewhere.scalable, 1);
        placeSplit();

        var client =
                shop.own(EntryBuckets.builder().serviceUrl(cutOff.serviceUrl()).build());
        ofGrown = shop.subscribe(shop.createClassic(2), "s");
        ofSplit = shop.subscribe(SPLIT, "s");
        ofDisabled = shop.subscribe(disabled, "s");
        // It keeps the node of all subscriptions from vanishing with the last.
        shop.subscribe(unsubscribed, "kept").close();
        ofUnsubscribed = shop.subscribe(unsubscribed, "s");
        readerOfDisabled = shop.own(EntryBuckets.reader(client, Schema.bytes())
                .topic(disabled)
                .timeout(Group.PATIENCE)
                .create());
        readerOfDisabled.get("k");
        ofNamespace = shop.own(client.newStreamConsumer(Schema.bytes())
                .namespace(elsewhere.namespace)
                .subscriptionName("s")
                .subscribe());

        cluster.metadataRelay(cutOff).pause();
        // These two store their change first, and then wait for the broker that is cut off.
        CompletableFuture<Void> grown = other.admin().topics().updatePartitionedTopicAsync(shop.classic, 4);
        other.admin().scalableTopics().deleteSubscriptionAsync(unsubscribed, "s");
        other.admin().scalableTopics().splitSegment(SPLIT, 1);
        optIn("DELETE", disabled);
        optIn("PUT", elsewhere.scalable);
        await().atMost(Group.PATIENCE)
                .until(() -> other.admin().topics().getPartitionedTopicMetadata(shop.classic).partitions == 4);
        String registrations = "/topics/" + shop.namespace + "/unsubscribed/subscriptions";
        await().atMost(Group.PATIENCE)
                .until(() -> cluster.metadataChildren(registrations).contains("[kept]"));
        cluster.metadataRelay(cutOff).resume();
        // Pulsar may fail the rest of that call, which is to create the logs. Their first client does so too.
        grown.exceptionally(cutShort -> null).get();
    }

    @AfterAll
    static void stop() throws Exception {
        try {
            shop.close();
            elsewhere.close();
        } finally {
            cluster.close();
        }
    }

    /** It names them, since a producer that asks the broker that was cut off may be told the old count. */
    @Test
    void addedPartitionsAreRead() throws Exception {
        shop.send(shop.classic + "-partition-2", 0, 20);
        shop.send(shop.classic + "-partition-3", 20, 40);
        Shop.assertReceives(ofGrown, 0, 40);
    }

    /** The old partition's broker takes several slow round trips to learn of the new one. */
    @Test
    void linearizableGetFindsAKeyInAPartitionThatWasJustAdded() throws Exception {
        String namespace = "public/lagging";
        String topic = "persistent://" + namespace + "/prices";
        String added = topic + "-partition-1";
        cluster.admin().namespaces().createNamespace(namespace, 32);
        cluster.admin().topics().createPartitionedTopic(topic, 1);
        cluster.enable(topic);
        cluster.move(topic, 0, cutOff);
        String bundle = cluster.admin().lookups().getBundleRange(added);
        assertThat(bundle).isNotEqualTo(cluster.bundle(topic, 0));
        cluster.move(createTopicIn(namespace, bundle), 0, other);
        var client =
                shop.own(EntryBuckets.builder().serviceUrl(other.serviceUrl()).build());
        var classic =
                shop.own(PulsarClient.builder().serviceUrl(other.serviceUrl()).build());
        var reader = EntryBuckets.reader(client, Schema.bytes())
                .topic(topic)
                .timeout(Group.PATIENCE)
                .create();
        assertThat(reader.get("k", Consistency.linearizable()).message()).isEmpty();

        cluster.metadataRelay(cutOff).limit(2_000);
        try {
            other.admin().topics().updatePartitionedTopicAsync(topic, 2);
            await().atMost(Group.PATIENCE)
                    .until(() -> other.admin().topics().getPartitionedTopicMetadata(topic).partitions == 2);
            classic.newProducer()
                    .topic(added)
                    .create()
                    .newMessage()
                    .key("k")
                    .value(new byte[] {1})
                    .send();
            assertThat(reader.get("k", Consistency.linearizable()).message().map(Message::value))
                    .contains(new byte[] {1});
        } finally {
            cluster.metadataRelay(cutOff).limit(Long.MAX_VALUE);
        }
    }

    @Test
    void childrenOfASplitAreRead() throws Exception {
        shop.send(SPLIT, 0, 40);
        Shop.assertReceives(ofSplit, 0, 40);
    }

    @Test
    void disablingEndsConsumersAndReads() {
        assertThatThrownBy(() -> ofDisabled.receive(Group.PATIENCE)).hasMessageContaining("is not enabled");
        await().atMost(Group.PATIENCE)
                .untilAsserted(() ->
                        assertThatThrownBy(() -> readerOfDisabled.get("k")).hasMessageContaining("is not enabled"));
    }

    @Test
    void deletingTheSubscriptionEndsItsConsumers() {
        assertThatThrownBy(() -> ofUnsubscribed.receive(Group.PATIENCE))
                .isInstanceOf(PulsarClientException.NotFoundException.class);
    }

    @Test
    void namespaceConsumerFindsATopicThatWasEnabled() throws Exception {
        elsewhere.send(elsewhere.scalable, 0, 10);
        Shop.assertReceives(ofNamespace, 0, 10);
    }

    /** Puts the anchor on the broker that will be cut off, and all that a split of segment 1 needs on the other. */
    private static void placeSplit() throws Exception {
        cluster.admin().namespaces().createNamespace(SPREAD, 32);
        cluster.createTopic(SPLIT, 2, 2);
        cluster.enable(SPLIT);
        other.admin().scalableTopics().getStats(SPLIT);
        cluster.move(SPLIT, 0, cutOff);
        for (String segment : List.of("8000-ffff-1", "8000-bfff-2", "c000-ffff-3")) {
            String lookup = "/lookup/v2/topic/segment/" + SPREAD + "/" + URLEncoder.encode("orders/" + segment, UTF_8);
            String bundle = other.http("GET", lookup + "/bundle").body();
            assertThat(bundle).isNotEqualTo(cluster.bundle(SPLIT, 0));
            cluster.move(createTopicIn(SPREAD, bundle), 0, other);
        }
    }

    /** A bundle gets an owner only for a topic that exists, and the children do not yet. */
    private static String createTopicIn(String namespace, String bundle) throws Exception {
        while (true) {
            String topic = "persistent://" + namespace + "/filler-" + UUID.randomUUID();
            if (cluster.admin().lookups().getBundleRange(topic).equals(bundle)) {
                cluster.admin().topics().createNonPartitionedTopic(topic);
                return topic;
            }
        }
    }

    private static void optIn(String method, String topic) throws Exception {
        String route = "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath();
        assertThat(other.http(method, route).statusCode()).isEqualTo(204);
    }
}
