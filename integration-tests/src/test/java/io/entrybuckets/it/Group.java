package io.entrybuckets.it;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.entrybuckets.client.BucketBatcher;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Broker;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Verdict;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.common.naming.TopicName;

/** One topic and subscription under test: its client, its workers, its publisher and the checker that judges them. */
final class Group implements AutoCloseable {
    static final String SUBSCRIPTION = "ours";
    static final Duration PATIENCE = Duration.ofSeconds(90);
    static final int KEYS = 400;

    /** With Pulsar's default, nearly every message of the tests' steady rates would be an entry of its own. */
    private static final int BATCHING_MILLIS = 20;

    final Deployment pulsar;
    final String topic;
    final PulsarClient client;
    final Checker checker = new Checker(KEYS);
    private final Map<String, Checker.Tally> tallies = new HashMap<>();
    private final Closer owned = new Closer();
    private final List<AutoCloseable> clients = new ArrayList<>();
    private final List<Producer<?>> v5Producers = new ArrayList<>();
    private Publisher publisher;
    private PulsarClient producingClient;
    private org.apache.pulsar.client.api.PulsarClient classicClient;

    /** What status says of our subscription on one segment. */
    record Seen(String type, Map<String, Ranges> members) {}

    Group(Deployment pulsar, int segments, int buckets) throws Exception {
        this(pulsar, pulsar.createEnabledTopic(segments, buckets));
    }

    Group(Deployment pulsar, String topic) throws Exception {
        this.pulsar = pulsar;
        this.topic = topic;
        own(() -> Closer.closeAtOnce(clients));
        client = ownClient(Flavor.OURS.connect(pulsar));
    }

    /** Closes something with the group, before everything that came earlier. */
    <T extends AutoCloseable> T own(T resource) {
        return owned.add(resource);
    }

    /** Clients close last, and side by side, since each takes two idle seconds. */
    private <T extends AutoCloseable> T ownClient(T opened) {
        clients.add(opened);
        return opened;
    }

    PulsarClient stockClient() throws Exception {
        return ownClient(Flavor.STOCK.connect(pulsar));
    }

    /** Not the consumers' client, which a test may close. */
    PulsarClient producingClient() throws Exception {
        if (producingClient == null) {
            producingClient = stockClient();
        }
        return producingClient;
    }

    Publisher publisher() throws Exception {
        if (publisher == null) {
            publisher = publisher(checker);
        }
        return publisher;
    }

    /** Another publisher, which batches by bucket as the group's own does. */
    Publisher publisher(Checker expecting) throws Exception {
        if (!Deployment.isClassic(topic)) {
            return v5Publisher(expecting);
        }
        var producer = classicProducer()
                .batcherBuilder(BucketBatcher.create())
                .batchingMaxPublishDelay(BATCHING_MILLIS, TimeUnit.MILLISECONDS);
        return own(new Publisher(producer.create(), expecting));
    }

    /** A publisher that can follow a classic topic when it becomes scalable. */
    Publisher v5Publisher(Checker expecting) throws Exception {
        var batching = BatchingPolicy.builder().maxPublishDelay(Duration.ofMillis(BATCHING_MILLIS));
        var producer = Publisher.producer(producingClient(), topic)
                .batchingPolicy(batching.build())
                .create();
        v5Producers.add(producer);
        return own(new Publisher(producer, expecting));
    }

    /** As {@link #merge} and {@link #rebucket}, this returns when the group's publishers have heard of it. */
    void split(long segment) throws Exception {
        pulsar.topics().splitSegment(topic, segment);
        awaitPublishers();
    }

    void merge(long left, long right) throws Exception {
        pulsar.topics().mergeSegments(topic, left, right);
        awaitPublishers();
    }

    void rebucket(long segment, int buckets) throws Exception {
        pulsar.topics().rebucketSegment(topic, segment, buckets);
        awaitPublishers();
    }

    private void awaitPublishers() throws Exception {
        for (Producer<?> producer : v5Producers) {
            StockProducers.awaitLayout(pulsar, producer);
        }
    }

    org.apache.pulsar.client.api.PulsarClient classicClient() throws Exception {
        if (classicClient == null) {
            classicClient = ownClient(org.apache.pulsar.client.api.PulsarClient.builder()
                    .serviceUrl(pulsar.serviceUrl())
                    .build());
        }
        return classicClient;
    }

    org.apache.pulsar.client.api.ProducerBuilder<byte[]> classicProducer() throws Exception {
        return Publisher.classicProducer(classicClient(), topic);
    }

    StreamConsumerBuilder<byte[]> consumer() {
        return Worker.consumer(client, topic, SUBSCRIPTION);
    }

    StreamConsumer<byte[]> subscribe(String name) throws Exception {
        return own(consumer().consumerName(name).subscribe());
    }

    Worker join(String name) throws Exception {
        return joinPaused(name).resume();
    }

    Worker joinPaused(String name) throws Exception {
        return own(Worker.paused(subscribe(name), tally(name)));
    }

    Checker.Tally tally(String name) {
        return tallies.computeIfAbsent(name, checker::consumer);
    }

    Seen seen(long segmentId) throws Exception {
        for (JsonNode segment : status().path("segments")) {
            for (JsonNode subscription : segment.path("subscriptions")) {
                if (segment.path("id").asLong() == segmentId
                        && subscription.path("name").asText().equals(SUBSCRIPTION)) {
                    return seen(subscription);
                }
            }
        }
        return new Seen("", Map.of());
    }

    /** Waits until exactly these members own all of a segment between them. */
    Seen awaitOwners(long segmentId, String type, String... names) throws Exception {
        return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(20)).until(() -> seen(segmentId), seen -> {
            int owned = seen.members().values().stream().mapToInt(Ranges::width).sum();
            Set<String> owners = new HashSet<>(seen.members().keySet());
            owners.removeIf(name -> seen.members().get(name).isEmpty());
            return seen.type().equals(type) && owners.equals(Set.of(names)) && owned == HashRange.ALL.width();
        });
    }

    /** Waits until each of these members has handled something more. */
    void awaitWork(String... names) throws Exception {
        for (String name : names) {
            long before = tally(name).handled();
            Await.until(name + " has work", PATIENCE, () -> tally(name).handled() > before);
        }
    }

    /** Waits until every key has had a message that was published after this call. The group may still lag. */
    void awaitEveryKey() throws Exception {
        // The publisher takes the keys in turn.
        long target = checker.published() + 2L * KEYS;
        Await.until("every key is published to", PATIENCE, () -> checker.published() >= target);
        checker.awaitCaughtUp(PATIENCE);
    }

    /** Stops publishing, and waits until all is delivered and the backlog is zero. */
    Verdict finish() throws Exception {
        publisher().stop();
        try {
            checker.awaitComplete(PATIENCE);
        } catch (AssertionError incomplete) {
            throw new AssertionError(incomplete.getMessage() + ". Status: " + status(), incomplete);
        }
        awaitNoBacklog();
        return checker.verdict();
    }

    void awaitNoBacklog() {
        await().atMost(PATIENCE).until(() -> pulsar.backlog(topic, SUBSCRIPTION), backlog -> backlog == 0);
    }

    /** The keys of the checker whose bucket hash is in some ranges. */
    static Set<Integer> keysIn(Ranges ranges) {
        return IntStream.range(0, KEYS)
                .filter(key -> ranges.contains(KeyHash.routed(KeyHash.of(Payload.keyName(key)))))
                .boxed()
                .collect(Collectors.toSet());
    }

    List<String> stuckMembers() throws Exception {
        return status().findValues("group").stream()
                .flatMap(JsonNode::valueStream)
                .filter(member -> member.path("stuckMillis").asLong() > 0)
                .map(member -> member.path("consumerName").asText())
                .toList();
    }

    JsonNode status() throws Exception {
        Broker running = pulsar.brokers().stream()
                .filter(broker -> broker.isAlive() && !broker.isFrozen())
                .findFirst()
                .orElseThrow();
        String path = "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath();
        return new ObjectMapper().readTree(running.http("GET", path).body());
    }

    private static Seen seen(JsonNode subscription) {
        Map<String, Ranges> members = new TreeMap<>();
        for (JsonNode member : subscription.path("members")) {
            List<HashRange> ranges = new ArrayList<>();
            member.path("ranges")
                    .forEach(range -> ranges.add(new HashRange(
                            range.path("start").asInt(), range.path("end").asInt())));
            String name = member.path("consumerName").asText();
            members.put(members.containsKey(name) ? name + " again" : name, Ranges.of(ranges));
        }
        return new Seen(subscription.path("type").asText(), members);
    }

    @Override
    public void close() throws Exception {
        owned.close();
    }
}
