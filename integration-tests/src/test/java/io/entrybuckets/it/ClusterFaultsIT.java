package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Release;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.ChildConsumer;
import io.entrybuckets.testkit.Cluster;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.config.ConnectionPolicy;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every fault that a cluster meets, under traffic: nothing is lost or out of order, and the backlog ends at zero. */
@Tag("slow")
class ClusterFaultsIT {
    private static final int RATE = 500;
    private static final String[] MEMBERS = {"a", "b", "c"};
    private static Cluster cluster;

    @BeforeAll
    static void start() throws Exception {
        cluster = Cluster.builder()
                .setting("entryBucketsRevokeDeadlineMillis", 10_000)
                .detectLeaks()
                .start();
    }

    @AfterAll
    static void stop() throws Exception {
        try (Cluster stopping = cluster) {
            Leaks.assertNone(stopping);
        }
    }

    private static Group runningGroup(int segments) throws Exception {
        return runningGroup(cluster, segments);
    }

    private static Group runningGroup(Cluster cluster, int segments) throws Exception {
        Group group = new Group(cluster, segments, 4);
        for (String name : MEMBERS) {
            group.join(name);
        }
        group.publisher().start(RATE);
        group.awaitWork(MEMBERS);
        return group;
    }

    private static void awaitRecovery(Group group) throws Exception {
        group.awaitEveryKey();
        group.awaitWork(MEMBERS);
    }

    private static ChildConsumer child(Group group, String name) throws Exception {
        var spec = new ChildConsumer.Spec(Flavor.OURS, group.topic, Group.SUBSCRIPTION, name);
        return group.own(ChildConsumer.start(cluster, spec, group.tally(name)));
    }

    @Test
    void fiftyRollingRestartsRepeatNothing() throws Exception {
        try (Group group = new Group(cluster, 2, 4)) {
            group.publisher().start(2_000);
            Map<String, Worker> workers = new HashMap<>();
            for (String name : MEMBERS) {
                workers.put(name, group.join(name));
            }
            for (int round = 0; round < 50; round++) {
                for (String name : MEMBERS) {
                    workers.get(name).close();
                    workers.put(name, group.join(name));
                    group.awaitWork(name);
                }
            }
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void unloadsAndBundleMovesRepeatNothing() throws Exception {
        try (Group group = runningGroup(2)) {
            cluster.admin().namespaces().unload("public/default");
            awaitRecovery(group);
            for (long segment = 0; segment < 2; segment++) {
                cluster.move(group.topic, segment, cluster.other(cluster.owner(group.topic, segment)));
                awaitRecovery(group);
            }
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void killingTheCoordinatorsBrokerLosesNothingAndTheGroupStillChanges() throws Exception {
        try (Group group = runningGroup(2)) {
            Broker victim = cluster.owner(group.topic, 0);
            victim.kill();
            try {
                awaitRecovery(group);
                group.join("d");
                group.awaitWork("d");
            } finally {
                victim.start();
            }
            group.finish().assertCompleteAndOrdered();
        }
    }

    @Test
    void bookieRestartLosesNothing() throws Exception {
        try (Group group = runningGroup(2)) {
            cluster.bookie().restart();
            awaitRecovery(group);
            group.finish().assertCompleteAndOrdered();
        }
    }

    /** On a cluster of its own, since the pause would end the short sessions of the shared one. */
    @Test
    void dataFlowsWhileTheMetadataStoreIsPausedAndAHandoverFinishesAfterIt() throws Exception {
        try (Cluster patient = Cluster.builder()
                        .setting(Cluster.SESSION_SETTING, Cluster.LONGEST_SESSION_MILLIS)
                        .start();
                Group group = runningGroup(patient, 1)) {
            Worker leaver = group.join("leaver");
            group.awaitWork("leaver", "a", "b", "c");
            group.awaitEveryKey();
            patient.zooKeeper().freeze();
            try {
                group.awaitWork("leaver", "a", "b", "c");
                leaver.close();
                // The handover now waits for the store. The ranges that stay must flow for longer than a lease.
                long sixSecondsOn = group.checker.published() + 6 * RATE;
                await().atMost(Group.PATIENCE).until(() -> group.checker.published() > sixSecondsOn);
                group.awaitWork(MEMBERS);
            } finally {
                patient.zooKeeper().thaw();
            }
            awaitRecovery(group);
            group.finish().assertExactlyOnce();
        }
    }

    /** A write that lands while its answer is lost leaves the same state behind. */
    @Test
    void cursorWhoseVersionHasMovedOnStillHandsOver() throws Exception {
        ZooKeeper store = new ZooKeeper(cluster.zooKeeperAddress(), 30_000, event -> {});
        try (Group group = runningGroup(1)) {
            group.own(store);
            group.awaitEveryKey();
            String path = "/managed-ledgers/public/default/segment/"
                    + TopicName.get(group.topic).getLocalName() + "/0000-ffff-0/" + Group.SUBSCRIPTION;
            store.setData(path, store.getData(path, false, null), -1);

            group.join("late");
            group.awaitWork("late");
            awaitRecovery(group);
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void frozenBrokerThatThawsAfterItWasReplacedHandsNothingOver() throws Exception {
        try (Group group = new Group(cluster, 1, 4)) {
            Broker frozen = cluster.owner(group.topic, 0);
            Broker successor = cluster.other(frozen);
            Worker stranded = group.joinPaused("stranded");
            PulsarClient elsewhere = group.own(EntryBuckets.builder()
                    .serviceUrl(successor.serviceUrl())
                    .connectionPolicy(ConnectionPolicy.builder()
                            .keepAliveInterval(Duration.ofSeconds(2))
                            .connectionTimeout(Duration.ofSeconds(2))
                            .build())
                    .operationTimeout(Group.PATIENCE)
                    .build());
            Publisher publisher = group.own(Publisher.to(elsewhere, group.topic, group.checker));
            publisher.publish(2_000);
            publisher.start(RATE);

            frozen.freeze();
            try {
                await().atMost(Group.PATIENCE)
                        .until(() ->
                                !successor.admin().brokers().getActiveBrokers().contains(frozen.id()));
                var consumer = Worker.consumer(elsewhere, group.topic, Group.SUBSCRIPTION)
                        .subscribe();
                group.own(Worker.start(consumer, group.tally("successor")));
                group.checker.awaitFirstDeliveries(2_000, Group.PATIENCE);
                stranded.resume();
            } finally {
                frozen.thaw();
            }
            group.awaitWork("stranded", "successor");
            publisher.stop();
            group.finish().assertExactlyOnce();
            frozen.restart();
        }
    }

    @Test
    void killedConsumersKeysResume() throws Exception {
        try (Group group = runningGroup(1)) {
            ChildConsumer victim = child(group, "victim");
            group.awaitWork("victim");
            victim.kill();
            awaitRecovery(group);
            group.finish().assertCompleteAndOrdered();
        }
    }

    @Test
    void frozenConsumerLosesItsLeaseHandsOverNothingStaleAndRejoins() throws Exception {
        try (Group group = runningGroup(1)) {
            ChildConsumer sleeper = child(group, "sleeper");
            group.awaitWork("sleeper");
            sleeper.freeze();
            group.awaitOwners(0, "Key_Shared", MEMBERS);
            awaitRecovery(group);

            long repeatsBeforeThaw = group.checker.verdict().repeats();
            sleeper.thaw();
            await().atMost(Group.PATIENCE)
                    .until(() -> !group.seen(0).members().get("sleeper").isEmpty());
            group.awaitEveryKey();
            group.awaitWork("sleeper");

            assertThat(group.finish().assertCompleteAndOrdered().repeats()).isLessThanOrEqualTo(repeatsBeforeThaw + 1);
            assertThat(sleeper.log()).contains("the lease has run out");
        }
    }

    @Test
    void ownerThatNeverAcknowledgesLosesARangeAtTheRevokeDeadline() throws Exception {
        try (Group group = new Group(cluster, 1, 4)) {
            Worker hoarder =
                    group.joinPaused("hoarder").ackPolicy(AckPolicy.ON_CLOSE).resume();
            group.publisher().publish(Group.KEYS);
            group.checker.awaitComplete();

            group.join("patient");
            Ranges moved = group.awaitOwners(0, "Key_Shared", "hoarder", "patient")
                    .members()
                    .get("patient");
            await().until(() -> group.tally("patient").keys().equals(Group.keysIn(moved)));
            hoarder.acknowledge();

            assertThat(group.finish().assertCompleteAndOrdered().repeats())
                    .isEqualTo(Group.keysIn(moved).size());
            assertThat(cluster.owner(group.topic, 0).log()).contains("did not acknowledge within the revoke deadline");
            assertThat(Path.of(System.getProperty("testkit.log")))
                    .content()
                    .contains("were taken away with messages unacknowledged");
        }
    }

    @Test
    void gateHoldsAcrossBrokersAndAnyDepth() throws Exception {
        try (Group group = new Group(cluster, 1, 4)) {
            group.subscribe("creator").close();
            group.publisher().publish(3_000);
            group.split(0);
            group.publisher().publish(3_000);
            group.split(1);
            group.publisher().publish(3_000);
            group.merge(3, 4);
            for (long segment = 0; segment <= 5; segment++) {
                cluster.move(group.topic, segment, cluster.brokers().get((int) segment % 2));
            }
            Set<Broker> owners = new HashSet<>();
            for (long segment = 0; segment <= 5; segment++) {
                owners.add(cluster.owner(group.topic, segment));
            }
            assertThat(owners).hasSize(2);
            group.publisher().start(RATE);

            group.joinPaused("slow").handlerDelay(Duration.ofMillis(1)).resume();
            group.join("b");
            group.join("c");
            group.awaitEveryKey();
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void segmentOnABrokerWithoutTheNarDeliversNothingUntilItMovesBack() throws Exception {
        try (Group group = new Group(cluster, 1, 4)) {
            Broker ours = cluster.owner(group.topic, 0);
            Broker stock = cluster.other(ours);
            stock.withNar(false).restart();
            try {
                cluster.move(group.topic, 0, ours);
                group.join("a");
                group.publisher().start(RATE);
                group.awaitWork("a");

                cluster.move(group.topic, 0, stock);
                Path log = Path.of(System.getProperty("testkit.log"));
                await().atMost(Group.PATIENCE)
                        .until(() -> Files.readAllLines(log).stream()
                                .anyMatch(line -> line.contains(group.topic + " ")
                                        && line.contains("does not answer as entry-buckets")));
                long before = group.tally("a").handled();
                long published = group.checker.published();
                await().until(() -> group.checker.published() > published + RATE);
                assertThat(group.tally("a").handled()).isEqualTo(before);

                cluster.move(group.topic, 0, ours);
                group.finish().assertCompleteAndOrdered();
            } finally {
                stock.withNar(true).restart();
            }
        }
    }

    /** In this order, and with the second install of the new release, five restarts show all three. */
    @Test
    void rollingRemovalInstallAndUpgradeLoseNothing(@TempDir Path directory) throws Exception {
        Broker first = cluster.brokers().get(0);
        Broker second = cluster.brokers().get(1);
        try (Group group = new Group(cluster, 1, 4)) {
            List<Worker> ours = List.of(group.join("ahead"), group.join("behind"));
            group.publisher().start(RATE);
            group.awaitWork("ahead", "behind");
            ours.get(1).pause();
            group.awaitWork("ahead");

            ours.get(1).close();
            ours.get(0).close();
            cluster.disable(group.topic);
            var consumer = Worker.consumer(group.stockClient(), group.topic, Group.SUBSCRIPTION)
                    .subscribe();
            Worker stock = group.own(Worker.start(consumer, group.tally("stock")));
            roll(group, first.withNar(false));
            roll(group, second.withNar(false));

            roll(group, first.withNar(EarlierRelease.nar(directory)));
            roll(group, second.withNar(true));
            cluster.enable(group.topic);
            stock.close();
            cluster.move(group.topic, 0, first);
            for (String name : MEMBERS) {
                group.join(name);
            }
            awaitRecovery(group);
            String mismatch = Release.mismatch(Release.CURRENT, EarlierRelease.VERSION);
            assertThat(first.log()).contains(mismatch);
            assertThat(Path.of(System.getProperty("testkit.log"))).content().contains(mismatch);

            assertThat(second.http(
                                    "GET",
                                    "/admin/v2/entry-buckets/"
                                            + TopicName.get(group.topic).getRestPath() + "/doctor")
                            .body())
                    .contains("Broker " + first.id() + " runs entry-buckets " + EarlierRelease.VERSION);

            long repeatsBeforeUpgrade = group.checker.verdict().repeats();
            roll(group, first.withNar(true));
            group.awaitWork(MEMBERS);
            assertThat(group.finish().assertCompleteAndOrdered().repeats()).isEqualTo(repeatsBeforeUpgrade);
        }
    }

    private static void roll(Group group, Broker broker) throws Exception {
        broker.restart();
        group.checker.awaitCaughtUp(Group.PATIENCE);
    }

    @Test
    void subscriptionTakenOverFromStockConsumersIsRegisteredForGood() throws Exception {
        try (Group group = new Group(cluster, 1, 4)) {
            try (PulsarClient stock = Flavor.STOCK.connect(cluster)) {
                Worker.consumer(stock, group.topic, Group.SUBSCRIPTION)
                        .subscribe()
                        .close();
            }
            group.publisher().publish(1_000);
            group.join("a");

            group.finish().assertExactlyOnce();
            assertThat(cluster.metadata(
                            "/topics/" + TopicName.get(group.topic).getRestPath(false) + "/subscriptions/ours"))
                    .contains("\"STREAM\"");
        }
    }

    @Test
    void deletingTheTopicEndsEveryConsumer() throws Exception {
        try (Group group = new Group(cluster, 2, 4)) {
            List<Worker> workers = List.of(group.join("a"), group.join("b"), group.join("c"));
            try (Publisher publisher = Publisher.to(group.client, group.topic, group.checker)) {
                publisher.publish(2_000);
            }
            cluster.topics().deleteScalableTopic(group.topic, true);

            for (Worker worker : workers) {
                await().atMost(Group.PATIENCE).until(() -> worker.failure().isPresent());
                assertThat(worker.failure().orElseThrow())
                        .isInstanceOf(PulsarClientException.NotFoundException.class)
                        .hasMessageContaining("has been deleted");
            }
            assertThat(group.checker.verdict().reorderings()).isZero();
        }
    }
}
