package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.KeySharedWorker;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Verdict;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.ProducerBuilder;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.SubscriptionStats;

/** A classic topic in a namespace of its own, its stock Key_Shared consumers, and the checker that judges them. */
final class Team implements AutoCloseable {
    static final String SUBSCRIPTION = "billing";
    static final Duration PATIENCE = Duration.ofSeconds(90);
    static final int KEYS = 400;

    private static final AtomicInteger COUNT = new AtomicInteger();

    final Deployment pulsar;
    final String namespace = "public/team-" + COUNT.incrementAndGet();
    final String topic = "persistent://" + namespace + "/orders";
    final PulsarClient client;
    final Checker checker = Checker.ofKeyShared(KEYS);

    private final Map<String, Checker.Tally> tallies = new HashMap<>();
    private final Closer owned = new Closer();

    /** The topic is not enabled. 0 partitions means none. */
    Team(Deployment pulsar, int partitions) throws Exception {
        this.pulsar = pulsar;
        pulsar.admin().namespaces().createNamespace(namespace, 1);
        if (partitions == 0) {
            pulsar.admin().topics().createNonPartitionedTopic(topic);
        } else {
            pulsar.admin().topics().createPartitionedTopic(topic, partitions);
        }
        pulsar.admin().topics().createSubscription(topic, SUBSCRIPTION, MessageId.earliest);
        client = ownClient(PulsarClient.builder()
                .serviceUrl(pulsar.serviceUrl())
                .maxBackoffInterval(1, TimeUnit.SECONDS)
                .build());
    }

    static Team served(Deployment pulsar) throws Exception {
        Team team = new Team(pulsar, 0);
        pulsar.enableKeyShared(team.topic);
        return team;
    }

    /** Closes something with the team, before everything that came earlier. */
    <T extends AutoCloseable> T own(T resource) {
        return owned.add(resource);
    }

    private <T extends AutoCloseable> T ownClient(T opened) {
        own(Closer.inBackground(opened));
        return opened;
    }

    org.apache.pulsar.client.api.v5.PulsarClient ourClient() throws Exception {
        return ownClient(Flavor.OURS.connect(pulsar));
    }

    /** Its batches mix keys, and fill even at the tests' rates. */
    ProducerBuilder<byte[]> producer() {
        return Publisher.classicProducer(client, topic).batchingMaxPublishDelay(20, TimeUnit.MILLISECONDS);
    }

    PulsarClient transactionalClient() throws Exception {
        return ownClient(PulsarClient.builder()
                .serviceUrl(pulsar.serviceUrl())
                .enableTransaction(true)
                .build());
    }

    Publisher publisher(ProducerBuilder<byte[]> producer) throws Exception {
        return own(new Publisher(producer.create(), checker));
    }

    /** Sends one batch with the numbers in a range, each under a key of its own. */
    void sendBatch(int from, int until) throws Exception {
        try (Producer<byte[]> producer =
                producer().batchingMaxPublishDelay(1, TimeUnit.HOURS).create()) {
            IntStream.range(from, until)
                    .forEach(n -> producer.newMessage()
                            .key(Payload.keyName(n))
                            .value(("" + n).getBytes(UTF_8))
                            .sendAsync());
            producer.flush();
        }
    }

    ConsumerBuilder<byte[]> consumer(String name) {
        return KeySharedWorker.consumer(client, topic, SUBSCRIPTION).consumerName(name);
    }

    KeySharedWorker join(String name) throws Exception {
        return own(KeySharedWorker.start(consumer(name).subscribe(), tally(name)));
    }

    /** As {@link #join}, for a consumer whose leaving must repeat nothing. */
    KeySharedWorker joinToLeave(String name) throws Exception {
        return own(KeySharedWorker.start(closingCleanly(consumer(name)).subscribe(), tally(name)));
    }

    /**
     * Pulsar's Java client sends acknowledgements from a timer, which only takes a lock if it asks for receipts. Otherwise a close
     * can overtake the last of them, and the broker drops those before any dispatcher sees them.
     */
    static ConsumerBuilder<byte[]> closingCleanly(ConsumerBuilder<byte[]> consumer) {
        return consumer.isAckReceiptEnabled(true);
    }

    Checker.Tally tally(String name) {
        return tallies.computeIfAbsent(name, checker::consumer);
    }

    /** Waits until each of these consumers has handled something more. */
    void awaitWork(String... names) throws Exception {
        for (String name : names) {
            long before = tally(name).handled();
            Await.until(name + " has work", PATIENCE, () -> tally(name).handled() > before);
        }
    }

    /** Waits until all is delivered and the backlog is zero. */
    Verdict finish() throws Exception {
        try {
            checker.awaitComplete(PATIENCE);
        } catch (AssertionError incomplete) {
            throw new AssertionError(incomplete.getMessage() + ". Status: " + pulsar.status(topic), incomplete);
        }
        awaitNoBacklog();
        return checker.verdict();
    }

    void awaitNoBacklog() throws Exception {
        Await.until("the backlog is zero", PATIENCE, () -> pulsar.backlog(topic, SUBSCRIPTION) == 0);
    }

    SubscriptionStats stats() throws Exception {
        return pulsar.admin().topics().getStats(topic, true).getSubscriptions().get(SUBSCRIPTION);
    }

    /** Asks one of the topic's routes. */
    HttpResponse<String> http(String method, String suffix) throws Exception {
        return pulsar.brokers()
                .get(0)
                .http(method, "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath() + suffix);
    }

    JsonNode json(String suffix) throws Exception {
        HttpResponse<String> response = http("GET", suffix);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return new ObjectMapper().readTree(response.body());
    }

    /** What status says of the subscription on the first partition. */
    JsonNode status() throws Exception {
        return json("").at("/segments/0/subscriptions")
                .valueStream()
                .filter(each -> each.path("name").asText().equals(SUBSCRIPTION))
                .findAny()
                .orElseThrow();
    }

    void awaitDispatch(String whose, int consumers) throws Exception {
        Await.until(consumers + " consumers are on the " + whose + " dispatcher", PATIENCE, () -> {
            JsonNode status = status();
            return status.path("dispatch").asText().equals(whose)
                    && status.path("members").size() == consumers;
        });
    }

    List<String> findings() throws Exception {
        return json("/doctor").findValuesAsText("check");
    }

    static <T> Message<T> next(Consumer<T> consumer) {
        try {
            return Objects.requireNonNull(
                    consumer.receive((int) PATIENCE.toSeconds(), TimeUnit.SECONDS), "no message came");
        } catch (PulsarClientException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns the next messages of {@link #sendBatch}, by their numbers. None may come twice. */
    static SortedMap<Integer, Message<byte[]>> next(Consumer<byte[]> consumer, int count) {
        SortedMap<Integer, Message<byte[]>> messages = new TreeMap<>();
        while (messages.size() < count) {
            Message<byte[]> message = next(consumer);
            assertThat(messages.put(numberOf(message), message))
                    .as("an earlier copy of %d", numberOf(message))
                    .isNull();
        }
        return messages;
    }

    static int numberOf(Message<byte[]> message) {
        return Integer.parseInt(new String(message.getData(), UTF_8));
    }

    @Override
    public void close() throws Exception {
        owned.close();
    }
}
