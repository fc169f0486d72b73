package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.testkit.Standalone;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.AutoTopicCreationOverride;
import org.apache.pulsar.common.policies.data.InactiveTopicDeleteMode;
import org.apache.pulsar.common.policies.data.InactiveTopicPolicies;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pulsar trims, prunes and deletes what looks unwanted. This broker does so every second, where it can be told to. */
@Tag("slow")
class AbsentConsumersIT {
    private static final List<String> ODD_NAMES = List.of(
            "app;v2", "app/v2", "a%70p", "50%", "a b+c", "{app}", "a?b#c&d=e", "a\\b", "/app//", "größe", "注文📦");

    private static Standalone pulsar;

    @BeforeAll
    static void start() throws Exception {
        pulsar = Standalone.builder()
                .setting("retentionCheckIntervalInSeconds", 1)
                .setting("brokerDeleteInactiveTopicsEnabled", true)
                .setting("brokerDeleteInactiveTopicsFrequencySeconds", 1)
                .setting("brokerDeleteInactiveTopicsMaxInactiveDurationSeconds", 3_600)
                .start();
    }

    @AfterAll
    static void stop() throws Exception {
        pulsar.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void migrationWithNoConsumerRunningKeepsWhatIsPublishedAfterIt(int partitions) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            shop.subscribe(shop.createClassic(partitions), "ours").close();
            shop.classicClient()
                    .newConsumer()
                    .topic(shop.classic)
                    .subscriptionName("stock")
                    .subscribe()
                    .close();
            pulsar.admin().namespaces().unload(shop.namespace);

            pulsar.topics().migrateToScalable(shop.classic, /* force= */ false);
            shop.send(shop.scalable, 0, 100);
            unloadAndAwaitTrimming(shop, shop.scalable);

            for (long child : pulsar.activeSegments(shop.scalable)) {
                assertThat(subscriptionsOf(shop.scalable, child)).containsExactly("ours");
            }
            Shop.assertReceives(shop.subscribe(shop.scalable, "ours"), 0, 100);
        }
    }

    @Test
    void subscriptionThatIsDeletedAfterAMigrationStaysDeleted() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            shop.subscribe(shop.createClassic(0), "ours").close();
            pulsar.topics().migrateToScalable(shop.classic, /* force= */ false);
            assertThat(subscriptionsOf(shop.scalable, 1)).containsExactly("ours");
            pulsar.admin().namespaces().unload(shop.namespace);

            pulsar.topics().deleteSubscription(shop.scalable, "ours");
            shop.send(shop.scalable, 0, 1);
            unloadAndAwaitTrimming(shop, shop.scalable);

            assertThat(pulsar.topics().getStats(shop.scalable).getSubscriptions())
                    .isEmpty();
        }
    }

    /** As when a split has listed the subscriptions just before a new one was registered. */
    @Test
    void segmentThatLacksARegisteredSubscriptionsCursorGetsItWithItsFirstMessage() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            shop.subscribe(shop.createScalable("orders", 1), "ours").close();
            pulsar.topics().splitSegment(shop.scalable, 0);
            for (long child : pulsar.activeSegments(shop.scalable)) {
                pulsar.topics()
                        .deleteSegmentSubscriptionAsync(pulsar.segmentName(shop.scalable, child), "ours")
                        .get();
            }

            shop.send(shop.scalable, 0, 20);
            unloadAndAwaitTrimming(shop, shop.scalable);

            assertThat(subscriptionsOf(shop.scalable, 1)).containsExactly("ours");
            Shop.assertReceives(shop.subscribe(shop.scalable, "ours"), 0, 20);
        }
    }

    /** Pulsar prunes once a minute, so one wait serves every name. */
    @Test
    void everyNameKeepsItsBacklogThroughASplitAMergeAndPruning() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            String awaited = shop.createScalable("awaited", 1);
            String drained = shop.createScalable("drained", 1);
            shop.subscribe(shop.createClassic(2), "app;v2").close();
            shop.send(shop.classic, 0, 10);
            pulsar.topics().migrateToScalable(shop.classic, /* force= */ false);
            Shop.assertReceives(shop.subscribe(shop.scalable, "app;v2"), 0, 10);
            var present = shop.subscribe(awaited, "app");
            // Its controller starts after the other's, so that one has had its turn by the time this one prunes.
            for (String topic : List.of(awaited, drained)) {
                for (String name : ODD_NAMES) {
                    shop.subscribe(topic, name).close();
                }
            }
            shop.send(awaited, 0, 20);
            pulsar.topics().splitSegment(awaited, 0);
            pulsar.topics().splitSegment(drained, 0);
            shop.send(awaited, 20, 40);
            pulsar.topics().mergeSegments(awaited, 1, 2);
            shop.send(awaited, 40, 60);
            Shop.assertReceives(present, 0, 60);
            assertThat(subscriptionsOf(drained, 1)).containsExactlyInAnyOrderElementsOf(ODD_NAMES);

            await().atMost(Duration.ofMinutes(3))
                    .until(() ->
                            !pulsar.topics().getMetadata(drained).getSegments().containsKey(0L));
            await("the migrated partitions are pruned")
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> pulsar.topics().getMetadata(shop.scalable).getSegments().keySet().stream()
                            .allMatch(segment -> segment >= 2));
            unloadAndAwaitTrimming(shop, awaited);

            for (String name : ODD_NAMES) {
                try (var consumer = shop.subscribe(awaited, name)) {
                    Shop.assertReceives(consumer, 0, 60);
                }
            }
        }
    }

    /** Pulsar prunes by what the registered name's backlog is, so this asks for it as Pulsar does. */
    @Test
    void pruningAsksAboutTheSubscriptionItselfAndNotAboutOneWithASimilarName() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            var present = shop.subscribe(shop.createScalable("orders", 1), "app");
            shop.subscribe(shop.scalable, "app;v2").close();
            shop.send(shop.scalable, 0, 20);
            Shop.assertReceives(present, 0, 20);
            present.close();
            String segment = pulsar.segmentName(shop.scalable, 0);

            assertThat(pulsar.topics()
                            .getStats(shop.scalable)
                            .getSubscriptions()
                            .keySet())
                    .filteredOn(name -> !name.equals("app;v2"))
                    .anySatisfy(name -> assertThat(pulsar.topics()
                                    .getSegmentSubscriptionBacklogAsync(segment, name)
                                    .get())
                            .isEqualTo(20));
        }
    }

    @Test
    void subscriptionWithAnAliasIsDeletedByThatAliasEscaped() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            shop.subscribe(shop.createScalable("orders", 1), "app").close();
            shop.subscribe(shop.scalable, "app;v2").close();

            pulsar.topics().deleteSubscription(shop.scalable, "app%253Bv2%3Bentry-buckets");

            assertThat(pulsar.topics().getStats(shop.scalable).getSubscriptions())
                    .containsOnlyKeys("app");
        }
    }

    @Test
    void aliasStandsForItsSubscriptionInAMigratedPartition() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            shop.subscribe(shop.createClassic(0), "app;v2").close();
            shop.send(shop.classic, 0, 10);
            pulsar.topics().migrateToScalable(shop.classic, /* force= */ false);
            var listed = pulsar.admin().topics().getStats(shop.classic).getSubscriptions();
            assertThat(listed).containsOnlyKeys("app;v2", "app%3Bv2;entry-buckets");
            assertThat(listed.get("app;v2").getMsgBacklog()).isEqualTo(10);
            assertThat(pulsar.status(shop.scalable)).doesNotContain(";entry-buckets");

            pulsar.topics().deleteSubscription(shop.scalable, "app%253Bv2%3Bentry-buckets");

            assertThat(pulsar.admin().topics().getStats(shop.classic).getSubscriptions())
                    .isEmpty();
        }
    }

    /** The upgrade step: the first release registered {@code app;v2} as {@code app}. */
    @Test
    void deletingTheMisreadRegistrationKeepsTheBacklogOfTheRealOne() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            pulsar.topics()
                    .createSubscription(shop.createScalable("orders", 1), "app;v2", ScalableSubscriptionType.STREAM);
            assertThat(subscriptionsOf(shop.scalable, 0)).containsExactly("app");
            shop.subscribe(shop.scalable, "app;v2").close();
            shop.send(shop.scalable, 0, 10);

            pulsar.topics().deleteSubscription(shop.scalable, "app");

            pulsar.topics().splitSegment(shop.scalable, 0);
            assertThat(subscriptionsOf(shop.scalable, 1)).containsExactly("app;v2");
            Shop.assertReceives(shop.subscribe(shop.scalable, "app;v2"), 0, 10);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyNameStartsAtTheLatestAndSeeksByConsumerAndByRest(boolean classic) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            String topic = classic ? shop.createClassic(2) : shop.createScalable("orders", 2);
            shop.subscribe(topic, "app").close();
            shop.send(topic, 0, 3);
            for (String name : ODD_NAMES) {
                shop.subscribe(topic, name).close();
            }
            shop.send(topic, 3, 6);

            for (String name : ODD_NAMES) {
                try (var consumer =
                        EntryBuckets.keyed(shop.consumer(name).topic(topic)).subscribe()) {
                    Shop.assertReceives(consumer, 3, 6);
                    consumer.seek(SubscriptionInitialPosition.LATEST);
                }
                String seek = routeOf(topic) + "/seek?to=earliest&subscription=" + URLEncoder.encode(name, UTF_8);
                assertThat(pulsar.broker().http("PUT", seek).statusCode()).isEqualTo(200);
                assertThat(pulsar.backlog(topic, name)).as(name).isEqualTo(6);
            }
            assertThat(pulsar.backlog(topic, "app")).isEqualTo(6);
        }
    }

    @Test
    void namespaceConsumerGetsTheFirstMessagesOfATopicThatIsMadeAfterItSubscribed() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            var consumer = shop.own(shop.consumer("s").namespace(shop.namespace).subscribe());
            pulsar.topics().createScalableTopic(shop.scalable, 1);
            shop.send(shop.scalable, 0, 10);
            pulsar.enable(shop.scalable);
            await().atMost(Group.PATIENCE)
                    .until(() -> subscriptionsOf(shop.scalable, 0).contains("s"));
            shop.send(shop.scalable, 10, 20);

            assertThat(consumer.receive(Group.PATIENCE).value()).containsExactly(0);
            Shop.assertReceives(consumer, 1, 20);
        }
    }

    @Test
    void namespaceConsumerGetsThoseOfATopicThatWasMadeWhileItWasAwayButNoneFromBeforeItFirstCame() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            String oldest = shop.createScalable("oldest", 1);
            // A consumer of one topic says nothing of when the namespace was first read.
            shop.subscribe(oldest, "s").close();
            String earlier = shop.createScalable("earlier", 1);
            shop.send(earlier, 100, 105);
            shop.consumer("s").namespace(shop.namespace).subscribe().close();
            String later = shop.createScalable("later", 1);
            shop.send(later, 0, 10);
            unloadAndAwaitTrimming(shop, later);

            var consumer = shop.own(shop.consumer("s").namespace(shop.namespace).subscribe());

            assertThat(pulsar.backlog(earlier, "s")).isZero();
            assertThat(pulsar.backlog(later, "s")).isEqualTo(10);
            Shop.assertReceives(consumer, 0, 10);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void namespaceSubscriptionKeepsALaterTopicThoughItHasNoOther(boolean everHadOne) throws Exception {
        try (Shop shop = new Shop(pulsar).enabled()) {
            String first = everHadOne ? shop.createScalable("first", 1) : null;
            shop.consumer("s").namespace(shop.namespace).subscribe().close();
            if (first != null) {
                pulsar.topics().deleteScalableTopic(first, /* force= */ true);
            }

            pulsar.topics().createScalableTopic(shop.scalable, 2);
            shop.send(shop.scalable, 0, 50);
            pulsar.topics().splitSegment(shop.scalable, 0);
            shop.send(shop.scalable, 50, 100);
            unloadAndAwaitTrimming(shop, shop.scalable);

            assertThat(pulsar.topics().getStats(shop.scalable).getSubscriptions())
                    .containsOnlyKeys("s");
            Shop.assertReceives(
                    shop.own(shop.consumer("s").namespace(shop.namespace).subscribe()), 0, 100);
        }
    }

    @Test
    void namespaceSubscriptionKeepsATopicThatIsEnabledAfterItsFirstWriteWhereNoProbeIsAllowed() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            shop.createScalable("first", 1);
            pulsar.admin()
                    .namespaces()
                    .setAutoTopicCreation(
                            shop.namespace,
                            AutoTopicCreationOverride.builder()
                                    .allowAutoTopicCreation(false)
                                    .build());
            shop.consumer("s").namespace(shop.namespace).subscribe().close();
            pulsar.topics().createScalableTopic(shop.scalable, 1);
            shop.send(shop.scalable, 0, 10);
            assertThat(subscriptionsOf(shop.scalable, 0)).isEmpty();

            pulsar.enable(shop.scalable);

            await().atMost(Group.PATIENCE)
                    .until(() -> subscriptionsOf(shop.scalable, 0).contains("s"));
            assertThat(pulsar.backlog(shop.scalable, "s")).isEqualTo(10);
        }
    }

    @Test
    void namespaceSubscriptionKeepsNothingThatIsFilteredOutOrDeletedOrItsOwnLetters() throws Exception {
        try (Shop shop = new Shop(pulsar).enabled()) {
            String letters = shop.createScalable("letters", 1);
            String unsubscribed = shop.createScalable("unsubscribed", 1);
            EntryBuckets.keyed(shop.consumer("all").namespace(shop.namespace))
                    .deadLetter(letters, 1)
                    .subscribe()
                    .close();
            shop.consumer("red")
                    .namespace(shop.namespace, Map.of("colour", "red"))
                    .subscribe()
                    .close();
            shop.consumer("removed").namespace(shop.namespace).subscribe().close();
            for (var property :
                    pulsar.admin().namespaces().getProperties(shop.namespace).entrySet()) {
                if (property.getValue().contains("\"removed\"")) {
                    pulsar.admin().namespaces().removeProperty(shop.namespace, property.getKey());
                }
            }
            pulsar.topics().deleteSubscription(unsubscribed, "all");
            String red = shop.scalable + "-red";
            String blue = shop.scalable + "-blue";
            pulsar.topics().createScalableTopic(red, 1, Map.of("colour", "red"));
            pulsar.topics().createScalableTopic(blue, 1, Map.of("colour", "blue"));

            for (String topic : List.of(letters, unsubscribed, blue, red)) {
                shop.send(topic, 0, 1);
            }
            unloadAndAwaitTrimming(shop, red);

            assertThat(subscriptionsOf(red, 0)).containsExactlyInAnyOrder("all", "red");
            assertThat(subscriptionsOf(blue, 0)).containsExactly("all");
            assertThat(subscriptionsOf(unsubscribed, 0)).containsExactly("removed");
            assertThat(subscriptionsOf(letters, 0)).doesNotContain("all");
        }
    }

    @Test
    void namespaceSubscriptionBeyondALimitIsRefused() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            assertThatThrownBy(shop.consumer("s").namespace(shop.namespace, Map.of("k", "v".repeat(2_000)))::subscribe)
                    .hasMessageContaining("Shorten them");
            for (int i = 0; i < 100; i++) {
                pulsar.admin().namespaces().setProperty(shop.namespace, "entry-buckets.in-namespace.v1." + i, "{}");
            }
            assertThatThrownBy(shop.consumer("s").namespace(shop.namespace)::subscribe)
                    .hasMessageContaining("remove-property");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"subscribe", "get", "rest"})
    @BothVersions
    void partitionsThatPulsarDeletedWhileIdleComeBack(String by) throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            var topics = pulsar.admin().topics();
            shop.createClassic(2);
            topics.getPartitionedStats(shop.classic, false);
            deleteWhenIdle(shop, InactiveTopicDeleteMode.delete_when_no_subscriptions);
            await().atMost(Group.PATIENCE)
                    .until(() -> topics.getList(shop.namespace).stream().noneMatch(log -> log.contains("orders")));
            pulsar.admin().namespaces().removeInactiveTopicPolicies(shop.namespace);

            if (by.equals("subscribe")) {
                var consumer = shop.subscribe(shop.classic, "s");
                shop.send(shop.classic, 0, 10);
                Shop.assertReceives(consumer, 0, 10);
            } else if (by.equals("get")) {
                var reader = shop.own(EntryBuckets.reader(shop.client, Schema.bytes())
                        .topic(shop.classic)
                        .timeout(Duration.ofSeconds(30))
                        .create());
                assertThat(reader.get("k", Consistency.linearizable()).message())
                        .isEmpty();
            } else {
                assertThat(pulsar.status(shop.classic)).doesNotContain("\"error\":\"");
                assertThat(pulsar.broker()
                                .http("GET", routeOf(shop.classic) + "/get?key=k&timeoutMillis=8000")
                                .body())
                        .contains("\"found\":false");
            }
        }
    }

    @Test
    @BothVersions
    void topicWithAMemberIsNotIdle() throws Exception {
        try (Shop shop = new Shop(pulsar)) {
            var consumer = shop.subscribe(shop.createClassic(0), "s");
            pulsar.admin().topics().createNonPartitionedTopic(shop.classic + "-idle");
            deleteWhenIdle(shop, InactiveTopicDeleteMode.delete_when_subscriptions_caught_up);
            await().atMost(Group.PATIENCE)
                    .until(() ->
                            !pulsar.admin().topics().getList(shop.namespace).contains(shop.classic + "-idle"));

            shop.send(shop.classic, 0, 5);
            Shop.assertReceives(consumer, 0, 5);
        }
    }

    private static void deleteWhenIdle(Shop shop, InactiveTopicDeleteMode mode) throws Exception {
        pulsar.admin().namespaces().setInactiveTopicPolicies(shop.namespace, new InactiveTopicPolicies(mode, 1, true));
    }

    /** A topic that nobody subscribes to shows when Pulsar has trimmed what no cursor needs. */
    private static void unloadAndAwaitTrimming(Shop shop, String topic) throws Exception {
        String unwanted = "persistent://" + shop.namespace + "/unwanted";
        shop.send(unwanted, 0, 1);
        pulsar.admin().namespaces().unload(shop.namespace);
        await().atMost(Group.PATIENCE).ignoreExceptions().until(() -> {
            for (long segment : pulsar.activeSegments(topic)) {
                subscriptionsOf(topic, segment);
            }
            return pulsar.admin().topics().getInternalStats(unwanted).numberOfEntries == 0;
        });
    }

    private static Set<String> subscriptionsOf(String topic, long segment) throws Exception {
        return pulsar.topics()
                .getSegmentStats(topic, segment)
                .getSubscriptions()
                .keySet();
    }

    private static String routeOf(String topic) {
        return "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath();
    }
}
