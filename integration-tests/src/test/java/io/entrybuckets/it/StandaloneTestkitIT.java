package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Built;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.ChildConsumer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Worker;
import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The testkit does what other tests rely on. Only stock consumers take part, so a failure here is the testkit's. */
@ExtendWith(SharedBroker.class)
@Tag("slow")
class StandaloneTestkitIT {
    private final Standalone pulsar;
    private final Checker checker = new Checker(100);

    @AutoClose
    private final PulsarClient client;

    StandaloneTestkitIT(Standalone pulsar) throws Exception {
        this.pulsar = pulsar;
        client = Flavor.STOCK.connect(pulsar);
    }

    @Test
    void theBrokersClassPathHoldsNothingOfOurs() throws Exception {
        assertThat(Built.brokerClassPath()).contains("pulsar-broker").doesNotContain("entry-buckets-proto");
        assertThat(Built.brokerClassPath().split(":")).allMatch(jar -> !jar.contains("/target/"));
    }

    @Test
    void aTopicHasTheShapeAskedForAndLeavesTheDefaultAlone() throws Exception {
        assertThat(pulsar.topics()
                        .getStats(pulsar.createTopic(3, 5))
                        .getLayout()
                        .getSegments()
                        .values())
                .extracting(segment -> segment.getEntryBuckets())
                .containsExactly(5, 5, 5);
        assertThat(pulsar.topics()
                        .getStats(pulsar.createDefaultTopic())
                        .getLayout()
                        .getSegments()
                        .values())
                .extracting(segment -> segment.getEntryBuckets())
                .containsExactly(4);
    }

    @Test
    void aWorkerAcknowledgesWhatItHandledWhenItCloses() throws Exception {
        String topic = pulsar.createTopic(1, 4);
        try (Publisher publisher = Publisher.to(client, topic, checker);
                Worker worker = pausedWorker(topic)) {
            publisher.publish(1_000);
            assertThat(checker.firstDeliveries()).isZero();
            worker.resume();
            checker.awaitComplete().assertExactlyOnce();
            assertThat(pulsar.backlog(topic, "sub")).isPositive();
        }
        await().until(() -> pulsar.backlog(topic, "sub") == 0);
    }

    @Test
    void aProducerThatMissesASplitIsReplacedAndNothingIsLost() throws Exception {
        String topic = pulsar.createTopic(1, 4);
        List<Producer<byte[]>> producers = new CopyOnWriteArrayList<>();
        Callable<Producer<byte[]>> another = () -> {
            producers.add(Publisher.producer(client, topic).create());
            return producers.get(producers.size() - 1);
        };
        try (Publisher publisher = Publisher.replacing(another, checker);
                Worker worker = pausedWorker(topic).ackPolicy(AckPolicy.EACH)) {
            worker.resume();
            publisher.publish(1_000);
            checker.awaitComplete();
            Field layoutWatch = producers.get(0).getClass().getDeclaredField("dagWatch");
            layoutWatch.setAccessible(true);
            ((AutoCloseable) layoutWatch.get(producers.get(0))).close();

            pulsar.topics().splitSegment(topic, 0);
            publisher.publish(1_000);

            checker.awaitComplete().assertCompleteAndOrdered();
            assertThat(producers).hasSize(2);
        }
    }

    @Test
    void whatAWorkerAbandonsShowsAsRepeats() throws Exception {
        String topic = pulsar.createTopic(1, 4);
        Worker first = pausedWorker(topic).resume();
        try (Publisher publisher = Publisher.to(client, topic, checker)) {
            publisher.start(1_000);
            await().until(() -> checker.firstDeliveries() >= 200);
        }
        checker.awaitComplete();
        first.abandon();
        try (Worker second = pausedWorker(topic)) {
            second.resume();
            await().until(() -> checker.verdict().repeats() == checker.published());
        }
        assertThat(checker.verdict().assertCompleteAndOrdered().rewinds()).isEqualTo(checker.keys());
    }

    @Test
    void aChildConsumerReportsEveryMessageThroughAFreezeAndAKill() throws Exception {
        String topic = pulsar.createTopic(1, 4);
        var spec = new ChildConsumer.Spec(Flavor.STOCK, topic, "sub", "child", AckPolicy.ON_CLOSE);
        try (Publisher publisher = Publisher.to(client, topic, checker);
                ChildConsumer child = ChildConsumer.start(pulsar, spec, checker.consumer("child"))) {
            child.freeze();
            publisher.publish(500);
            assertThat(checker.firstDeliveries()).isZero();
            child.thaw();
            checker.awaitComplete().assertExactlyOnce();
            child.kill();
            assertThat(pulsar.backlog(topic, "sub")).isPositive();

            child.start();
            await().until(() -> checker.verdict().repeats() == 500);
            child.stop();
            await().until(() -> pulsar.backlog(topic, "sub") == 0);
        }
    }

    private Worker pausedWorker(String topic) throws Exception {
        return Worker.paused(Worker.consumer(client, topic, "sub").subscribe(), checker.consumer("worker"))
                .ackPolicy(AckPolicy.ON_CLOSE);
    }
}
