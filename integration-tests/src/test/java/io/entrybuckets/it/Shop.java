package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Flavor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.schema.Schema;

/** A namespace of its own for a test of policies and life cycles, with a client of ours and numbered messages. */
final class Shop implements AutoCloseable {
    private static final AtomicInteger COUNT = new AtomicInteger();

    final String namespace = "public/shop-" + COUNT.incrementAndGet();
    final String scalable = "topic://" + namespace + "/orders";
    final String classic = "persistent://" + namespace + "/orders";
    final PulsarClient client;
    private final Deployment pulsar;
    private final Closer owned = new Closer();

    Shop(Deployment pulsar) throws Exception {
        this.pulsar = pulsar;
        pulsar.admin().namespaces().createNamespace(namespace, 1);
        client = own(Flavor.OURS.connect(pulsar));
    }

    <T extends AutoCloseable> T own(T resource) {
        return owned.add(resource);
    }

    Shop enabled() throws Exception {
        String route = "/admin/v2/entry-buckets/namespaces/" + namespace;
        assertThat(pulsar.brokers().get(0).http("PUT", route).statusCode()).isEqualTo(204);
        return this;
    }

    /** Creates and enables {@link #classic}. 0 partitions means none. */
    String createClassic(int partitions) throws Exception {
        if (partitions == 0) {
            pulsar.admin().topics().createNonPartitionedTopic(classic);
        } else {
            pulsar.admin().topics().createPartitionedTopic(classic, partitions);
        }
        pulsar.enable(classic);
        return classic;
    }

    /** Creates and enables a scalable topic. */
    String createScalable(String name, int segments) throws Exception {
        String topic = "topic://" + namespace + "/" + name;
        pulsar.topics().createScalableTopic(topic, segments);
        pulsar.setAutoScale(topic, false);
        pulsar.enable(topic);
        return topic;
    }

    /** It starts at the latest message, as consumers do by default. */
    StreamConsumerBuilder<byte[]> consumer(String subscription) {
        return client.newStreamConsumer(Schema.bytes()).subscriptionName(subscription);
    }

    StreamConsumer<byte[]> subscribe(String topic, String subscription) throws Exception {
        return own(consumer(subscription).topic(topic).subscribe());
    }

    org.apache.pulsar.client.api.PulsarClient classicClient() throws Exception {
        return own(org.apache.pulsar.client.api.PulsarClient.builder()
                .serviceUrl(pulsar.serviceUrl())
                .build());
    }

    /** Sends the numbers in a range below 128, each with a key of its own. */
    void send(String topic, int from, int until) throws Exception {
        if (Deployment.isClassic(topic)) {
            try (var producer = classicClient().newProducer().topic(topic).create()) {
                for (int i = from; i < until; i++) {
                    producer.newMessage()
                            .key("k" + i)
                            .value(new byte[] {(byte) i})
                            .send();
                }
            }
            return;
        }
        try (PulsarClient stock = Flavor.STOCK.connect(pulsar);
                var producer = stock.newProducer(Schema.bytes()).topic(topic).create()) {
            for (int i = from; i < until; i++) {
                producer.newMessage().key("k" + i).value(new byte[] {(byte) i}).send();
            }
        }
    }

    /** Receives and acknowledges as many messages as a range has, which must be its numbers. */
    static void assertReceives(StreamConsumer<byte[]> consumer, int from, int until) throws Exception {
        List<Integer> received = new ArrayList<>();
        for (Message<byte[]> message;
                received.size() < until - from && (message = consumer.receive(Group.PATIENCE)) != null; ) {
            received.add((int) message.value()[0]);
            consumer.acknowledgeCumulative(message.id());
        }
        assertThat(received)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(from, until).boxed().toList());
    }

    @Override
    public void close() throws Exception {
        owned.close();
    }
}
