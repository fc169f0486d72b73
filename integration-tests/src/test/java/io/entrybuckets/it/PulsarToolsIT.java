package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.PulsarVersion;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.common.policies.data.BacklogQuota;
import org.apache.pulsar.common.policies.data.ConsumerStats;
import org.apache.pulsar.common.policies.data.SubscriptionStats;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Pulsar's own tools do to our subscriptions what they say, with members attached. */
@ExtendWith(SharedBroker.class)
class PulsarToolsIT {
    private static final String CLASSIC = "persistent";
    private static final String SCALABLE = "topic";

    static List<String> domains() {
        return PulsarVersion.UNDER_TEST == PulsarVersion.V4 ? List.of(CLASSIC) : List.of(CLASSIC, SCALABLE);
    }

    @BothVersions
    @Test
    void statsPeekAndSkipGoByTheSlowestLane(Standalone pulsar) throws Exception {
        var topics = pulsar.admin().topics();
        try (LaggingGroup lagging = new LaggingGroup(pulsar, CLASSIC)) {
            SubscriptionStats stats =
                    topics.getStats(lagging.topic, true).getSubscriptions().get(Group.SUBSCRIPTION);
            assertThat(stats.getType()).isEqualTo("Key_Shared");
            assertThat(stats.getConsumers())
                    .allSatisfy(consumer ->
                            assertThat(consumer.getKeyHashRangeArrays()).isNotEmpty())
                    .extracting(ConsumerStats::getConsumerName)
                    .containsExactlyInAnyOrder("ahead", "behind");
            assertThat(stats.getConsumers())
                    .filteredOn(consumer -> consumer.getConsumerName().equals("ahead"))
                    .extracting(ConsumerStats::getMsgOutCounter)
                    .containsExactly(lagging.group.tally("ahead").handled());
            await().atMost(Group.PATIENCE).until(lagging::backlog, entries -> entries == lagging.waitingEntries());
            byte[] oldest = topics.peekMessages(lagging.topic, Group.SUBSCRIPTION, 1)
                    .get(0)
                    .getData();
            assertThat(Payload.decode(oldest).key()).isEqualTo(LaggingGroup.BACKLOG - lagging.waitingEntries());

            topics.skipMessages(lagging.topic, Group.SUBSCRIPTION, 600);

            assertThat(lagging.backlog()).isLessThanOrEqualTo(lagging.waitingEntries() - 600);
            lagging.assertGoesOnAfterACut();
        }
    }

    @BothVersions
    @Test
    void skipWithNobodyAttachedKeepsWhatTheFasterLanesAcknowledged(Standalone pulsar) throws Exception {
        try (LaggingGroup lagging = new LaggingGroup(pulsar, CLASSIC)) {
            lagging.leave();

            pulsar.admin().topics().skipMessages(lagging.topic, Group.SUBSCRIPTION, 10);
            pulsar.admin().topics().unload(lagging.topic);

            lagging.assertOnlyTheLaggingKeysAreLeft();
        }
    }

    @BothVersions
    @ParameterizedTest
    @MethodSource("domains")
    void clearBacklogMovesALaggingLane(String domain, Standalone pulsar) throws Exception {
        try (LaggingGroup lagging = new LaggingGroup(pulsar, domain)) {
            if (domain.equals(CLASSIC)) {
                pulsar.admin().topics().skipAllMessages(lagging.topic, Group.SUBSCRIPTION);
            } else {
                pulsar.topics().clearBacklog(lagging.topic, Group.SUBSCRIPTION);
            }

            assertThat(lagging.backlog()).isZero();
            lagging.assertGoesOnAfterACut();
        }
    }

    @BothVersions
    @ParameterizedTest
    @MethodSource("domains")
    void backlogQuotaEvictsFromALaggingLane(String domain, Standalone pulsar) throws Exception {
        try (LaggingGroup lagging = new LaggingGroup(pulsar, domain)) {
            BacklogQuota quota = BacklogQuota.builder()
                    .limitSize(4 << 20)
                    .retentionPolicy(BacklogQuota.RetentionPolicy.consumer_backlog_eviction)
                    .build();

            pulsar.admin().namespaces().setBacklogQuota(lagging.namespace, quota);

            lagging.assertGoesOnUnderAQuota();
        }
    }

    /** Pulsar looks for expired messages once a minute at most, so one wait serves both kinds of topic. */
    @Tag("slow")
    @Test
    void ttlExpiresWhatALaggingLaneHasNotTaken() throws Exception {
        // Within that minute, the shared broker would give the lagging member's keys to the other.
        try (Standalone pulsar = Standalone.builder()
                        .setting("entryBucketsStuckMemberMillis", 0)
                        .setting("messageExpiryCheckIntervalInMinutes", 1)
                        .start();
                LaggingGroup classic = new LaggingGroup(pulsar, CLASSIC);
                LaggingGroup scalable = new LaggingGroup(pulsar, SCALABLE)) {
            var namespaces = pulsar.admin().namespaces();
            namespaces.setNamespaceMessageTTL(classic.namespace, 1);
            namespaces.setNamespaceMessageTTL(scalable.namespace, 1);

            await().atMost(Duration.ofMinutes(3)).until(() -> classic.backlog() + scalable.backlog() == 0);

            for (LaggingGroup lagging : List.of(classic, scalable)) {
                namespaces.removeNamespaceMessageTTL(lagging.namespace);
                lagging.assertGoesOnAfterACut();
            }
        }
    }

    @BothVersions
    @Test
    void resetCursorReplaysEveryPartitionOnceForARunningGroup(Standalone pulsar) throws Exception {
        String topic = pulsar.createClassicTopic(2);
        pulsar.enable(topic);
        try (Group group = new Group(pulsar, topic)) {
            for (String name : List.of("a", "b", "c")) {
                group.join(name);
            }
            group.publisher().publish(2_000);
            group.finish().assertExactlyOnce();

            pulsar.admin().topics().resetCursor(group.topic, Group.SUBSCRIPTION, 0);

            await().atMost(Group.PATIENCE).until(() -> group.checker.verdict().repeats() >= group.checker.published());
            assertThat(group.finish().assertCompleteAndOrdered().repeats()).isEqualTo(group.checker.published());
        }
    }

    @BothVersions
    @Test
    void unsubscribeNeedsForceAndThenEndsTheMembersForGood(Standalone pulsar) throws Exception {
        var topics = pulsar.admin().topics();
        String topic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        try (Group group = new Group(pulsar, topic)) {
            List<Worker> workers = List.of(group.join("a"), group.join("b"));
            assertThatThrownBy(() -> topics.deleteSubscription(topic, Group.SUBSCRIPTION))
                    .isInstanceOf(PulsarAdminException.PreconditionFailedException.class);
            group.publisher().publish(1_000);
            group.finish().assertExactlyOnce();

            topics.deleteSubscription(topic, Group.SUBSCRIPTION, true);

            for (Worker worker : workers) {
                assertThat(await().atMost(Group.PATIENCE)
                                .until(worker::failure, Optional::isPresent)
                                .orElseThrow())
                        .isInstanceOf(PulsarClientException.NotFoundException.class)
                        .hasMessageContaining("has been deleted");
            }
            assertThat(topics.getSubscriptions(topic)).isEmpty();
        }
    }
}
