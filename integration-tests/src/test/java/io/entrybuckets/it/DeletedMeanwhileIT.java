package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.Relay;
import io.entrybuckets.testkit.Standalone;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    @Test
    @BothVersions
    void subscriptionThatWasDeletedEndsTheConsumer() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            assertEndedBy(
                    reading(shop, shop.createClassic(0)),
                    () -> pulsar.admin().topics().deleteSubscription(shop.classic, "s", true));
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
