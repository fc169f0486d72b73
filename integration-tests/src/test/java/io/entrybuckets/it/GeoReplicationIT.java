package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.pulsar.common.policies.data.ClusterData;
import org.apache.pulsar.common.policies.data.SubscriptionStats;
import org.apache.pulsar.common.policies.data.TenantInfo;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two clusters that replicate a namespace to each other. */
@Tag("slow")
class GeoReplicationIT {
    private static final String NAMESPACE = "geo/shop";

    private static Standalone east;
    private static Standalone west;

    @BeforeAll
    static void start() throws Exception {
        east = cluster("east");
        west = cluster("west");
        introduce(east, "west", west);
        introduce(west, "east", east);
    }

    @AfterAll
    static void stop() throws Exception {
        try (Standalone first = east;
                Standalone second = west) {
            Leaks.assertNone(first);
            Leaks.assertNone(second);
        }
    }

    @Test
    void replicatedBatchesReachAGroupInTheOtherClusterWholeAndInOrder() throws Exception {
        String topic = classicTopic("orders");
        west.enable(topic);
        try (Group here = new Group(east, topic);
                Group there = new Group(west, topic)) {
            there.join("a");
            there.join("b");
            there.awaitOwners(0, "Key_Shared", "a", "b");

            here.publisher(there.checker).publish(5_000);

            there.finish().assertExactlyOnce();
            assertThat(stats(west, topic).getMsgOutCounter())
                    .as("no batch went to both members, so each kept its stamp")
                    .isEqualTo(5_000);
            assertThatThrownBy(() -> here.subscribe("c")).hasMessageContaining("is not enabled");
        }
    }

    @Test
    void replicatedSubscriptionGoesOnInTheOtherClusterFromItsSlowestLane() throws Exception {
        String topic = classicTopic("payments");
        east.enable(topic);
        west.enable(topic);
        try (Group here = new Group(east, topic);
                Group there = new Group(west, topic)) {
            Worker ahead = here.join("ahead");
            Worker behind = here.join("behind");
            here.publisher().publish(2_000);
            here.finish().assertExactlyOnce();
            east.admin().topics().setReplicatedSubscriptionStatus(topic, Group.SUBSCRIPTION, true);
            here.publisher().start(500);
            await().atMost(Group.PATIENCE)
                    .until(
                            () -> stats(west, topic),
                            seen -> seen != null && seen.getLastMarkDeleteAdvancedTimestamp() > 0);

            behind.pause();
            long manySnapshotsOn = here.tally("ahead").handled() + 500;
            await().atMost(Group.PATIENCE).until(() -> here.tally("ahead").handled() > manySnapshotsOn);
            here.publisher().stop();
            ahead.pause();
            there.own(Worker.start(there.subscribe("standby"), here.tally("standby")));

            here.checker.awaitComplete(Group.PATIENCE).assertCompleteAndOrdered();
            there.awaitNoBacklog();
            assertThat(here.tally("standby").handled()).isLessThanOrEqualTo(here.checker.published() - 2_000);
        }
    }

    @Test
    void scalableTopicWorksInItsOwnClusterAndPulsarDoesNotReplicateIt() throws Exception {
        String topic = "topic://" + NAMESPACE + "/clicks";
        for (Standalone cluster : List.of(east, west)) {
            cluster.createTopic(topic, 1, 4);
            cluster.enable(topic);
        }
        try (Group here = new Group(east, topic);
                Group there = new Group(west, topic)) {
            var faraway = there.subscribe("b");
            here.join("a");
            here.publisher().publish(2_000);

            here.finish().assertExactlyOnce();
            assertThat(faraway.receive(Duration.ofSeconds(1))).isNull();
        }
    }

    private static Standalone cluster(String name) throws Exception {
        return Standalone.builder()
                .setting("clusterName", name)
                .setting("replicatedSubscriptionsSnapshotFrequencyMillis", 200)
                .detectLeaks()
                .start();
    }

    private static void introduce(Standalone local, String name, Standalone remote) throws Exception {
        Set<String> both = Set.of("east", "west");
        ClusterData address = ClusterData.builder()
                .serviceUrl(remote.webUrl())
                .brokerServiceUrl(remote.serviceUrl())
                .build();
        local.admin().clusters().createCluster(name, address);
        local.admin()
                .tenants()
                .createTenant("geo", TenantInfo.builder().allowedClusters(both).build());
        local.admin().namespaces().createNamespace(NAMESPACE, both);
    }

    /** Pulsar's replicator creates it in the other cluster. */
    private static String classicTopic(String name) throws Exception {
        String topic = "persistent://" + NAMESPACE + "/" + name;
        east.admin().topics().createNonPartitionedTopic(topic);
        await().atMost(Group.PATIENCE)
                .until(() -> west.admin().topics().getList(NAMESPACE).contains(topic));
        return topic;
    }

    private static SubscriptionStats stats(Standalone cluster, String topic) throws Exception {
        return cluster.admin().topics().getStats(topic).getSubscriptions().get(Group.SUBSCRIPTION);
    }
}
