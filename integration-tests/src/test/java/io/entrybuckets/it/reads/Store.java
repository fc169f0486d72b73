package io.entrybuckets.it.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.ReadException;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.testkit.Deployment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.RetentionPolicies;
import org.assertj.core.api.ThrowableAssert;

/** An enabled topic of text that keeps all its data, with a client, and what closes with that. */
final class Store implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private static final String NAMESPACE = "public/reads";
    private static final AtomicInteger COUNT = new AtomicInteger();

    final String topic;
    final PulsarClient client;
    final TopicReader<String> reader;

    private final Deployment pulsar;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private Producer<String> producer;

    Store(Deployment pulsar, String topic, boolean indexed) throws Exception {
        this.pulsar = pulsar;
        this.topic = topic;
        if (indexed) {
            pulsar.enableWithKeyIndex(topic);
        } else {
            pulsar.enable(topic);
        }
        client = EntryBuckets.builder().serviceUrl(pulsar.serviceUrl()).build();
        // A client takes two seconds to close, and no test needs to wait for that.
        owned.push(client::closeAsync);
        reader = readerOf(topic).create();
    }

    static Store scalable(Deployment pulsar, int segments, boolean indexed) throws Exception {
        String topic = newName(pulsar, "topic");
        pulsar.createTopic(topic, segments, 4);
        return new Store(pulsar, topic, indexed);
    }

    static Store classic(Deployment pulsar, int partitions, boolean indexed) throws Exception {
        String topic = newName(pulsar, "persistent");
        if (partitions == 0) {
            pulsar.admin().topics().createNonPartitionedTopic(topic);
        } else {
            pulsar.admin().topics().createPartitionedTopic(topic, partitions);
        }
        return new Store(pulsar, topic, indexed);
    }

    /** Scalable if the broker has such topics. */
    static Store any(Deployment pulsar, boolean indexed) throws Exception {
        return pulsar.hasScalableTopics() ? scalable(pulsar, 1, indexed) : classic(pulsar, 0, indexed);
    }

    static String newName(Deployment pulsar, String domain) throws Exception {
        var namespaces = pulsar.admin().namespaces();
        if (!namespaces.getNamespaces("public").contains(NAMESPACE)) {
            namespaces.createNamespace(NAMESPACE);
            namespaces.setRetention(NAMESPACE, new RetentionPolicies(-1, -1));
        }
        return domain + "://" + NAMESPACE + "/store-" + COUNT.incrementAndGet();
    }

    static String textOf(TopicReader.Result<String> result) {
        return result.message().map(Message::value).orElse(Register.NOTHING);
    }

    static void assertRefused(ThrowableAssert.ThrowingCallable read, ReadException.Reason reason, String... words) {
        assertThatThrownBy(read)
                .isInstanceOfSatisfying(
                        ReadException.class,
                        refusal -> assertThat(refusal.reason())
                                .as(refusal.getMessage())
                                .isEqualTo(reason))
                .hasMessageContainingAll(words);
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** The path of one of the topic's REST routes. */
    String route(String suffix) {
        return "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath() + suffix;
    }

    TopicReader.Builder<String> readerOf(String name) {
        return EntryBuckets.reader(client, Schema.string()).topic(name).timeout(PATIENCE);
    }

    /** Pulsar's classic client, the only one that writes to a classic topic on both versions. */
    org.apache.pulsar.client.api.PulsarClient classicClient() throws Exception {
        var classic = org.apache.pulsar.client.api.PulsarClient.builder()
                .serviceUrl(pulsar.serviceUrl())
                .build();
        owned.push(classic::closeAsync);
        return classic;
    }

    org.apache.pulsar.client.api.ProducerBuilder<String> classicProducer() throws Exception {
        return classicClient()
                .newProducer(org.apache.pulsar.client.api.Schema.STRING)
                .topic(topic);
    }

    synchronized Producer<String> producer() throws Exception {
        if (producer == null) {
            producer = client.newProducer(Schema.string()).topic(topic).create();
        }
        return producer;
    }

    MessageId put(String key, String value) throws Exception {
        return producer().newMessage().key(key).value(value).send();
    }

    String get(String key) throws Exception {
        return textOf(reader.get(key, Consistency.linearizable()));
    }

    @Override
    public void close() throws Exception {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
    }
}
