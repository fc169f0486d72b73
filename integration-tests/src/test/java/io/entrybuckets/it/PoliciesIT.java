package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.testkit.Standalone;
import java.util.List;
import java.util.Set;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.policies.data.AutoTopicCreationOverride;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A namespace's policies mean for our consumers what they mean for stock ones. */
@ExtendWith(SharedBroker.class)
class PoliciesIT {
    @Test
    void missingScalableTopicInAnEnabledNamespaceIsCreated(Standalone pulsar) throws Exception {
        try (Shop shop = new Shop(pulsar).enabled()) {
            var consumer = shop.subscribe(shop.scalable, "s");
            shop.send(shop.scalable, 0, 5);
            Shop.assertReceives(consumer, 0, 5);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    @BothVersions
    void missingClassicTopicInAnEnabledNamespaceIsCreatedAsThePolicySays(int partitions, Standalone pulsar)
            throws Exception {
        try (Shop shop = new Shop(pulsar).enabled()) {
            var policy = AutoTopicCreationOverride.builder()
                    .allowAutoTopicCreation(true)
                    .topicType(partitions == 0 ? "non-partitioned" : "partitioned")
                    .defaultNumPartitions(partitions == 0 ? null : partitions);
            pulsar.admin().namespaces().setAutoTopicCreation(shop.namespace, policy.build());

            var consumer = shop.subscribe(shop.classic, "s");

            var topics = pulsar.admin().topics();
            assertThat(topics.getPartitionedTopicMetadata(shop.classic).partitions)
                    .isEqualTo(partitions);
            assertThat(topics.getPartitionedTopicList(shop.namespace)).isSubsetOf(shop.classic);
            shop.send(shop.classic, 0, 10);
            Shop.assertReceives(consumer, 0, 10);
        }
    }

    @Test
    void nothingIsCreatedAgainstThePolicyOrOutsideAnEnabledNamespace(Standalone pulsar) throws Exception {
        try (Shop forbidding = new Shop(pulsar).enabled();
                Shop notEnabled = new Shop(pulsar)) {
            var never = AutoTopicCreationOverride.builder().allowAutoTopicCreation(false);
            pulsar.admin().namespaces().setAutoTopicCreation(forbidding.namespace, never.build());

            for (Shop shop : List.of(forbidding, notEnabled)) {
                for (String topic : List.of(shop.scalable, shop.classic)) {
                    assertThatThrownBy(() -> shop.subscribe(topic, "s"))
                            .isInstanceOf(PulsarClientException.NotFoundException.class);
                }
                assertThat(pulsar.topics().listScalableTopics(shop.namespace)).isEmpty();
                assertThat(pulsar.admin().topics().getList(shop.namespace)).doesNotContain(shop.classic);
            }
        }
    }

    @Test
    void noScalableTopicIsCreatedOverAClassicOneOfItsName(Standalone pulsar) throws Exception {
        try (Shop shop = new Shop(pulsar).enabled()) {
            shop.createClassic(0);
            assertThatThrownBy(() -> shop.subscribe(shop.scalable, "s"))
                    .isInstanceOf(PulsarClientException.NotFoundException.class)
                    .hasMessageContaining("Write persistent://");
            assertThat(pulsar.topics().listScalableTopics(shop.namespace)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"topic", "subscription"})
    @BothVersions
    void limitOfFourAdmitsFourMembersWithTheirSeeksAndReaders(String level, Standalone pulsar) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            if (level.equals("topic")) {
                pulsar.admin().namespaces().setMaxConsumersPerTopic(shop.namespace, 4);
            } else {
                pulsar.admin().namespaces().setMaxConsumersPerSubscription(shop.namespace, 4);
            }
            try (Group group = new Group(pulsar, shop.createClassic(0))) {
                var first = group.own(
                        EntryBuckets.keyed(group.consumer().consumerName("a")).subscribe());
                for (String name : List.of("b", "c", "d")) {
                    group.subscribe(name);
                }
                group.awaitOwners(0, "Key_Shared", "a", "b", "c", "d");

                assertThatThrownBy(() -> group.subscribe("e"))
                        .isInstanceOf(PulsarClientException.ConsumerBusyException.class);
                var reader = shop.own(EntryBuckets.reader(shop.client, Schema.bytes())
                        .topic(shop.classic)
                        .timeout(Group.PATIENCE)
                        .create());
                assertThat(reader.get("k", Consistency.eventual()).message()).isEmpty();
                first.seek(SubscriptionInitialPosition.EARLIEST);
                group.awaitOwners(0, "Key_Shared", "a", "b", "c", "d");
            }
        }
    }

    @Test
    @BothVersions
    void memberAndStockConsumerEachTakeOnePlaceOfATopic(Standalone pulsar) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            pulsar.admin().namespaces().setMaxConsumersPerTopic(shop.namespace, 2);
            shop.subscribe(shop.createClassic(0), "ours");
            var stock = shop.classicClient().newConsumer().topic(shop.classic);

            shop.own(stock.subscriptionName("second").subscribe());

            assertThatThrownBy(() -> stock.subscriptionName("third").subscribe())
                    .isInstanceOf(org.apache.pulsar.client.api.PulsarClientException.ConsumerBusyException.class);
            assertThat(pulsar.admin().topics().getSubscriptions(shop.classic)).doesNotContain("third");
        }
    }

    @Test
    @BothVersions
    void namespaceThatAllowsOnlyKeySharedAdmitsUsAndOneThatAllowsOnlySharedDoesNot(Standalone pulsar) throws Exception {
        try (Shop keyShared = new Shop(pulsar);
                Shop shared = new Shop(pulsar)) {
            createAndAllowOnly(SubscriptionType.Key_Shared, keyShared, pulsar);
            createAndAllowOnly(SubscriptionType.Shared, shared, pulsar);

            var consumer =
                    keyShared.own(EntryBuckets.keyed(keyShared.consumer("s").topic(keyShared.classic))
                            .subscribe());
            keyShared.send(keyShared.classic, 0, 10);
            Shop.assertReceives(consumer, 0, 10);
            consumer.seek(SubscriptionInitialPosition.EARLIEST);
            Shop.assertReceives(consumer, 0, 10);

            assertThatThrownBy(() -> shared.subscribe(shared.classic, "s")).hasMessageContaining("doesn't support");
        }
    }

    /** The topic is loaded first: a broker with transactions needs an Exclusive reader of its own to load one. */
    private static void createAndAllowOnly(SubscriptionType type, Shop shop, Standalone pulsar) throws Exception {
        shop.send(shop.createClassic(0), 0, 0);
        await().atMost(Group.PATIENCE)
                .untilAsserted(
                        () -> assertThat(pulsar.admin().transactions().getTransactionBufferStats(shop.classic).state)
                                .isIn("NoSnapshot", "Ready"));
        pulsar.admin().namespaces().setSubscriptionTypesEnabled(shop.namespace, Set.of(type));
        var exclusive = shop.classicClient().newConsumer().topic(shop.classic).subscriptionName("stock");
        await().atMost(Group.PATIENCE)
                .untilAsserted(
                        () -> assertThatThrownBy(() -> exclusive.subscribe().close())
                                .hasMessageContaining("doesn't support"));
    }
}
