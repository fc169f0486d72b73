package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.proto.internal.Release;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Relay;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.policies.data.PublishRate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One consumer at a time, and a healthy one keeps its keys, on links that are reset, throttled or slow. */
@Tag("slow")
class BadLinksIT {
    private static Standalone pulsar;
    private static Relay relay;

    @BeforeAll
    static void start() throws Exception {
        pulsar = Standalone.builder().relayed().start();
        relay = pulsar.broker().relay();
    }

    @AfterEach
    void mendTheLink() {
        relay.limit(Long.MAX_VALUE);
    }

    @AfterAll
    static void stop() throws Exception {
        pulsar.close();
    }

    @Test
    void brokerThatIsSlowToSayHelloIsNotTakenForAStockOne() throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            // Every notice names the release. A member begins to wonder after five seconds.
            relay.delayOnce(Release.PROPERTY, Duration.ofSeconds(6));
            group.join("a");
            group.publisher().publish(100);
            group.finish().assertExactlyOnce();
        }
    }

    @Test
    void consumerThatIsCutOffUnawaresHasStoppedBeforeTheNextStarts() throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            group.joinPaused("a").handlerDelay(Duration.ofMillis(10)).resume();
            group.awaitOwners(0, "Exclusive", "a");
            int afterA = relay.opened();
            var other = group.own(Flavor.OURS.connect(pulsar));
            var b = Worker.consumer(other, group.topic, Group.SUBSCRIPTION).consumerName("b");
            group.own(Worker.start(b.subscribe(), group.tally("b")));
            group.awaitOwners(0, "Key_Shared", "a", "b");
            // So few keys that each is in the part that A still has to handle.
            int[] turn = {0};
            group.publisher().keys(() -> turn[0]++ % 16).publish(4_000);
            group.awaitWork("a");

            relay.cutBrokerOnly(number -> number < afterA);
            long handledByA = group.tally("a").handled();
            group.awaitOwners(0, "Exclusive", "b");
            assertThat(group.tally("a").handled()).as("A has not noticed").isGreaterThan(handledByA);
            group.checker.awaitComplete(Group.PATIENCE);
            group.publisher().publish(16);

            assertThat(group.finish().assertCompleteAndOrdered().overlaps()).isZero();
            relay.cut();
        }
    }

    @Test
    void consumerThatClosesWhileCutOffIsToldThatItsKeysAreLost() throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            HeardKeys heard = new HeardKeys();
            KeyedConsumer<byte[]> consumer =
                    EntryBuckets.keyed(group.consumer()).listener(heard).subscribe();
            group.publisher().publish(1);
            consumer.acknowledgeCumulative(consumer.receive(Group.PATIENCE).id());

            relay.cutBrokerOnly();
            await().atMost(Group.PATIENCE).until(() -> consumer.status().get(0).state() != KeyedConsumer.State.FLOWING);
            CompletableFuture<Void> closed = consumer.async().close();
            relay.cut();
            closed.get();

            assertThat(heard.calls).containsExactly("assigned", "lost");
        }
    }

    @Test
    void throttledProducerOfTheSameClientCostsAConsumerNothing() throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            String limited = pulsar.createClassicTopic(0);
            pulsar.admin().topicPolicies().setPublishRate(limited, new PublishRate(-1, 200_000));
            await().atMost(Group.PATIENCE)
                    .until(() -> pulsar.admin().topicPolicies().getPublishRate(limited) != null);
            HeardKeys heard = new HeardKeys();
            var consumer = EntryBuckets.keyed(group.consumer()).listener(heard).subscribe();
            group.own(Worker.start(consumer, group.tally("a")));
            group.publisher().start(50);
            group.awaitWork("a");

            var producer = group.own(group.client
                    .newProducer(Schema.bytes())
                    .topic(limited)
                    .batchingPolicy(BatchingPolicy.ofDisabled())
                    .create());
            List<CompletableFuture<?>> sends = new ArrayList<>();
            for (int i = 0; i < 40; i++) {
                sends.add(producer.async().newMessage().value(new byte[100_000]).send());
            }
            sends.forEach(CompletableFuture::join);

            group.finish().assertExactlyOnce();
            assertThat(heard.calls).containsExactly("assigned");
        }
    }

    @Test
    void messagesThatTakeLongerThanALeaseToArriveAreDeliveredOnce() throws Exception {
        try (Group group = new Group(pulsar, 1, 4)) {
            var unbatched = Publisher.producer(group.producingClient(), group.topic)
                    .batchingPolicy(BatchingPolicy.ofDisabled());
            group.own(new Publisher(unbatched.create(), group.checker))
                    .payloadBytes(4_800_000)
                    .publish(5);
            relay.limit(800_000);

            group.join("a");

            group.finish().assertExactlyOnce();
        }
    }
}
