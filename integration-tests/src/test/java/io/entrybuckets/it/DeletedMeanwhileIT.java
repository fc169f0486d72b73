package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.testkit.Relay;
import io.entrybuckets.testkit.Standalone;
import java.util.List;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A consumer that was cut off finds out that what it read has been deleted, whatever has its name now. */
@Tag("slow")
class DeletedMeanwhileIT {
    private static Standalone pulsar;
    private static Relay relay;

    @BeforeAll
    static void start() throws Exception {
        pulsar = Standalone.builder().relayed().start();
        relay = pulsar.broker().relay();
    }

    @AfterAll
    static void stop() throws Exception {
        pulsar.close();
    }

    @ParameterizedTest
    @CsvSource({"1, 1, true", "1, 1, false", "2, 1, true"})
    void scalableTopicThatWasMadeAgainEndsTheConsumer(int before, int after, boolean enabled) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            assertEndedBy(reading(shop, shop.createScalable("orders", before)), () -> {
                pulsar.topics().deleteScalableTopic(shop.scalable, true);
                shop.createScalable("orders", after);
                if (!enabled) {
                    pulsar.disable(shop.scalable);
                }
            });
        }
    }

    @ParameterizedTest
    @CsvSource({"2, 2, true", "2, 2, false", "0, 2, true", "2, 0, true"})
    @BothVersions
    void classicTopicThatWasMadeAgainEndsTheConsumer(int before, int after, boolean enabled) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            assertEndedBy(reading(shop, shop.createClassic(before)), () -> {
                if (before == 0) {
                    pulsar.admin().topics().delete(shop.classic, true);
                } else {
                    pulsar.admin().topics().deletePartitionedTopic(shop.classic, true);
                }
                shop.createClassic(after);
                if (!enabled) {
                    pulsar.disable(shop.classic);
                }
            });
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void subscriptionThatWasDeletedEndsTheConsumerAndStaysDeleted(int partitions) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            assertEndedBy(
                    reading(shop, shop.createClassic(partitions)),
                    () -> pulsar.admin().topics().deleteSubscription(shop.classic, "s", true));
            assertThat(pulsar.admin().topics().getSubscriptions(shop.classic)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void subscriptionOfAScalableTopicStaysDeleted(boolean split) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            assertEndedBy(reading(shop, shop.createScalable("orders", 1)), () -> {
                await().atMost(Group.PATIENCE)
                        .until(() -> pulsar.topics()
                                .getSegmentStats(shop.scalable, 0)
                                .getSubscriptions()
                                .get("s")
                                .getConsumers()
                                .isEmpty());
                if (split) {
                    pulsar.topics().splitSegment(shop.scalable, 0);
                }
                pulsar.topics().deleteSubscription(shop.scalable, "s");
            });
            assertThat(pulsar.topics().getStats(shop.scalable).getSubscriptions())
                    .isEmpty();
            for (long segment : split ? List.of(1L, 2L) : List.of(0L)) {
                assertThat(pulsar.topics()
                                .getSegmentStats(shop.scalable, segment)
                                .getSubscriptions())
                        .isEmpty();
            }
        }
    }

    @Test
    @BothVersions
    void logThatAMemberHasNotMetGetsACursorOnlyWhileTheSubscriptionExists() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            var topics = pulsar.admin().topics();
            String second = shop.createClassic(2) + "-partition-1";
            var link = shop.classicClient()
                    .newConsumer()
                    .topic(second)
                    .subscriptionName("s")
                    .properties(new Identity(1, 1, Identity.Role.DATA, false).toProperties())
                    .property(Birth.PROPERTY, Birth.NONE);

            assertThatThrownBy(link::subscribe).hasMessageContaining("has been deleted");
            assertThat(topics.getSubscriptions(second)).isEmpty();

            topics.createSubscription(shop.classic + "-partition-0", "s", MessageId.earliest);
            link.subscribe().close();
            assertThat(topics.getSubscriptions(second)).containsExactly("s");
        }
    }

    @Test
    void consumerGoesOnIfNothingWasDeleted() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            var consumer = reading(shop, shop.createScalable("orders", 2));
            await().atMost(Group.PATIENCE).until(() -> pulsar.backlog(shop.scalable, "s") == 0);
            whileCutOff(() -> {
                pulsar.topics().splitSegment(shop.scalable, 0);
                pulsar.admin().namespaces().unload(shop.namespace);
            });

            shop.send(shop.scalable, 5, 20);
            Shop.assertReceives(consumer, 5, 20);
        }
    }

    private interface Change {
        void run() throws Exception;
    }

    private static StreamConsumer<byte[]> reading(Shop shop, String topic) throws Exception {
        var consumer = shop.subscribe(topic, "s");
        shop.send(topic, 0, 5);
        Shop.assertReceives(consumer, 0, 5);
        return consumer;
    }

    private static void assertEndedBy(StreamConsumer<byte[]> consumer, Change change) throws Exception {
        whileCutOff(change);
        assertThatThrownBy(() -> consumer.receive(Group.PATIENCE))
                .isInstanceOf(PulsarClientException.NotFoundException.class)
                .hasMessageContaining("has been deleted");
    }

    private static void whileCutOff(Change change) throws Exception {
        relay.pause();
        try {
            change.run();
        } finally {
            relay.resume();
        }
    }
}
