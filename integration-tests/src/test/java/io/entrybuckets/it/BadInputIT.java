package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every mistake gets an error that names the cause and the fix, and costs no message. */
@ExtendWith(SharedBroker.class)
class BadInputIT {
    @ParameterizedTest
    @ValueSource(strings = {"topic://public/default/nowhere", "topic://public/nowhere/orders"})
    void missingTopicIsNamedAndNotCreated(String topic, Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, topic)) {
            assertThatThrownBy(() -> group.subscribe("a"))
                    .isInstanceOf(PulsarClientException.NotFoundException.class)
                    .hasMessageContainingAll(topic, "does not exist", "scalable-topics create");
            assertThat(pulsar.topics().listScalableTopics("public/default")).doesNotContain(topic);
        }
    }

    @Test
    void topicThatIsNotEnabledSaysHowToEnableItAndGetsNoSubscription(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, pulsar.createTopic(1, 4))) {
            assertThatThrownBy(() -> group.subscribe("a"))
                    .isInstanceOf(PulsarClientException.InvalidConfigurationException.class)
                    .hasMessageEndingWith("is not enabled. Run: pulsar-admin entry-buckets enable " + group.topic);
            assertThat(pulsar.topics().getStats(group.topic).getSubscriptions()).isEmpty();
        }
    }

    @Test
    void stockConsumersOnTheSubscriptionTurnOursAwayAndGoOn(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 2, 2)) {
            var stock = Worker.consumer(group.stockClient(), group.topic, Group.SUBSCRIPTION)
                    .subscribe();
            group.own(Worker.start(stock, group.tally("stock")));

            assertThatThrownBy(() -> group.subscribe("a"))
                    .isInstanceOf(PulsarClientException.ConsumerBusyException.class)
                    .hasMessageContainingAll("in use by stock consumers", "Close them first");

            group.publisher().publish(2_000);
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    @BothVersions
    void malformedReportEndsOnlyItsSender(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.join("a");
            group.publisher().start(1_000);
            try (RawMember raw = new RawMember(group)) {
                raw.send("not a report");
                assertThat(raw.nextNotice())
                        .isInstanceOfSatisfying(
                                Refusal.class,
                                refusal -> assertThat(refusal.reason())
                                        .contains("malformed report", "EntryBuckets.builder()"));
            }
            group.awaitWork("a");
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    @BothVersions
    void acknowledgementBeyondTheLogIsRefused(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.subscribe("creator").close();
            group.publisher().publish(1_000);
            Offset future = Offset.before(Long.MAX_VALUE, 0);
            try (RawMember raw = new RawMember(group)) {
                raw.send(RawMember.claimingAll(
                        List.of(new Progress(Long.MAX_VALUE, Ranges.ALL, Mark.at(future), Mark.at(future)))));
                assertThat(raw.nextNotice())
                        .isInstanceOfSatisfying(
                                Refusal.class,
                                refusal -> assertThat(refusal.reason()).contains("beyond the end of the segment"));
            }
            group.join("a");
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    @BothVersions
    void dispatcherSendsNothingWithoutPermitsAndIgnoresAcksOfRealPositions(Standalone pulsar) throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.subscribe("creator").close();
            group.publisher().publish(100);
            try (RawMember raw = new RawMember(group)) {
                // Each request for a lease is answered in order with the entries, so it would follow any that were
                // sent.
                for (int noticesWithRuns = 0; noticesWithRuns < 5; ) {
                    raw.send(RawMember.claimingAll(List.of()));
                    noticesWithRuns += ((SegmentNotice) raw.nextNotice()).runs().size();
                }
                var consumer = raw.resumed();
                for (int entries = 0; entries < 100; ) {
                    var message = consumer.receive(60, TimeUnit.SECONDS);
                    if (!RawMember.isNotice(message)) {
                        consumer.acknowledgeCumulative(message);
                        entries++;
                    }
                }
            }
            group.join("a");
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void badSettingIsNamedAndABrokerWithoutTheNarIsToo() throws Exception {
        try (Standalone pulsar = Standalone.builder()
                        .setting("entryBucketsLeaseMilis", 4_000)
                        .start();
                Group group = new Group(pulsar, 1, 4)) {
            assertThatThrownBy(() -> group.subscribe("a"))
                    .hasMessageContainingAll("entryBucketsLeaseMilis is not a setting", "entryBucketsLeaseMillis");
            assertThat(pulsar.broker().log()).contains("entryBucketsLeaseMilis is not a setting");
            var stock = Worker.consumer(group.stockClient(), group.topic, Group.SUBSCRIPTION)
                    .subscribe();
            try (Worker worker = Worker.start(stock, group.tally("stock"))) {
                group.publisher().publish(1_000);
                group.finish().assertExactlyOnce();
                worker.acknowledge();
            }

            pulsar.broker().withNar(false).restart();

            assertThatThrownBy(() -> EntryBuckets.reader(group.client, Schema.bytes())
                            .topic(group.topic)
                            .timeout(Group.PATIENCE)
                            .create()
                            .get("k"))
                    .hasMessageContaining("does not answer as entry-buckets");

            for (String subscription : List.of(Group.SUBSCRIPTION, "new")) {
                assertThatThrownBy(() ->
                                group.consumer().subscriptionName(subscription).subscribe())
                        .hasMessageContainingAll(
                                "does not answer as entry-buckets", "messagingProtocols=entry-buckets");
            }
            await().until(
                            () -> pulsar.topics()
                                    .getStats(group.topic)
                                    .getSubscriptions()
                                    .keySet(),
                            Set.of(Group.SUBSCRIPTION)::equals);
        }
    }
}
