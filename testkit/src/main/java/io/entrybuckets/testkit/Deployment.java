package io.entrybuckets.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.admin.ScalableTopics;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.AutoScalePolicyOverride;
import org.apache.pulsar.common.policies.data.ScalableTopicMetadata.SegmentInfo;

/** Stock Pulsar on loopback, and what tests most often ask of it. Closing it deletes the data and keeps the logs. */
public abstract class Deployment implements AutoCloseable {
    private static final String BUCKET_BUDGET = "scalableTopicEntryBucketBudget";
    private static final Duration SETTING_LIMIT = Duration.ofSeconds(30);

    private final AtomicInteger topicCount = new AtomicInteger();
    private final Path directory;
    private final Object closing = new Object();

    Deployment(Path directory) {
        this.directory = directory;
    }

    /** Holds a log for each process and, until the deployment closes, its data. */
    public Path directory() {
        return directory;
    }

    public abstract List<Broker> brokers();

    /** Every process, in the order they start. */
    public abstract List<Child> children();

    abstract void boot() throws Exception;

    /** A URL that names every broker. */
    public String serviceUrl() {
        String scheme = "pulsar://";
        return brokers().stream()
                .map(broker -> broker.serviceUrl().substring(scheme.length()))
                .collect(joining(",", scheme, ""));
    }

    public String webUrl() {
        return runningBroker().webUrl();
    }

    /** The admin client of a broker that is running now. Do not close it. */
    public PulsarAdmin admin() throws PulsarClientException {
        return runningBroker().admin();
    }

    public boolean hasScalableTopics() {
        return brokers().get(0).version() != PulsarVersion.V4;
    }

    /** Creates a classic topic with a fresh name, and returns its {@code persistent://} name. 0 partitions means none. */
    public String createClassicTopic(int partitions) throws Exception {
        String topic = "persistent://public/default/classic-" + topicCount.incrementAndGet();
        if (partitions == 0) {
            admin().topics().createNonPartitionedTopic(topic);
        } else {
            admin().topics().createPartitionedTopic(topic, partitions);
        }
        return topic;
    }

    /**
     * Creates a scalable topic with a fresh name and auto-scale off, and returns its {@code topic://} name. On Pulsar 4
     * it is a classic topic instead, with a partition for each segment if there are several.
     */
    public String createTopic(int segments, int bucketsPerSegment) throws Exception {
        if (!hasScalableTopics()) {
            return createClassicTopic(segments == 1 ? 0 : segments);
        }
        String topic = newTopicName();
        createTopic(topic, segments, bucketsPerSegment);
        return topic;
    }

    /** Creates a scalable topic with auto-scale off, whose segments are numbered from 0. */
    public synchronized void createTopic(String topic, int segments, int bucketsPerSegment) throws Exception {
        // Pulsar takes a new topic's buckets from a broker-wide budget, and from nowhere else.
        String usualBudget = admin().brokers().getRuntimeConfigurations().getOrDefault(BUCKET_BUDGET, "");
        String budget = Integer.toString(segments * bucketsPerSegment);
        if (budget.equals(usualBudget)) {
            topics().createScalableTopic(topic, segments);
        } else {
            setBucketBudget(budget);
            try {
                topics().createScalableTopic(topic, segments);
            } finally {
                setBucketBudget(usualBudget);
            }
        }
        setAutoScale(topic, false);
    }

    /** Creates a scalable topic as a user would: one segment, the broker's bucket budget, and auto-scale on. */
    public synchronized String createDefaultTopic() throws Exception {
        String topic = newTopicName();
        topics().createScalableTopic(topic, 1);
        return topic;
    }

    /** {@link #createTopic(int, int)}, then {@link #enable}. */
    public String createEnabledTopic(int segments, int bucketsPerSegment) throws Exception {
        String topic = createTopic(segments, bucketsPerSegment);
        enable(topic);
        return topic;
    }

    /** A {@code topic://} name that was not given out before. */
    public String newTopicName() {
        return "topic://public/default/topic-" + topicCount.incrementAndGet();
    }

    public void setAutoScale(String topic, boolean enabled) throws Exception {
        topics().setAutoScalePolicy(
                        topic,
                        AutoScalePolicyOverride.builder().enabled(enabled).build());
    }

    public void enable(String topic) throws Exception {
        entryBuckets("PUT", topic);
    }

    public void enableWithKeyIndex(String topic) throws Exception {
        request("PUT", "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath() + "?keyIndex=true");
    }

    /** Enables a classic topic, and has us serve its stock Key_Shared consumers. */
    public void enableKeyShared(String topic) throws Exception {
        request("PUT", "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath() + "?keyShared=true");
    }

    public void disable(String topic) throws Exception {
        entryBuckets("DELETE", topic);
    }

    /** The JSON that the status route gives for a topic. */
    public String status(String topic) throws Exception {
        return entryBuckets("GET", topic);
    }

    /** The ids of the segments that take writes, by rising hash range. */
    public List<Long> activeSegments(String topic) throws Exception {
        return topics().getMetadata(topic).getSegments().values().stream()
                .filter(SegmentInfo::isActive)
                .sorted(Comparator.comparingInt(
                        segment -> segment.getHashRange().getStart()))
                .map(SegmentInfo::getSegmentId)
                .toList();
    }

    /** The {@code segment://} name of a segment, or the name of a partition. */
    public String segmentName(String topic, long segmentId) throws Exception {
        if (isClassic(topic)) {
            return isPartitioned(topic)
                    ? TopicName.get(topic).getPartition((int) segmentId).toString()
                    : topic;
        }
        var segment = topics().getStats(topic).getLayout().getSegments().get(segmentId);
        if (segment == null) {
            throw new IllegalArgumentException(topic + " has no segment " + segmentId);
        }
        return segment.getName();
    }

    /** The entries that a subscription has not acknowledged, in all segments. */
    public long backlog(String topic, String subscription) throws Exception {
        if (isClassic(topic)) {
            var stats = isPartitioned(topic)
                    ? admin().topics().getPartitionedStats(topic, false, true, false, false)
                    : admin().topics().getStats(topic, true);
            return requireNonNull(stats.getSubscriptions().get(subscription), subscription)
                    .getMsgBacklog();
        }
        var stats = topics().getStats(topic).getSubscriptions().get(subscription);
        if (stats == null) {
            throw new IllegalArgumentException(topic + " has no subscription " + subscription);
        }
        return stats.getMsgBacklog();
    }

    /** Short for {@code admin().scalableTopics()}: split, merge, rebucket, stats. */
    public ScalableTopics topics() throws PulsarClientException {
        return admin().scalableTopics();
    }

    /** Unloads the bundle that holds a segment, and with it the bundle's other topics. */
    public void unload(String topic, long segmentId) throws Exception {
        admin().namespaces().unloadNamespaceBundle(TopicName.get(topic).getNamespace(), bundle(topic, segmentId));
    }

    /** The range of the namespace bundle that holds a segment. Segments in one bundle share a broker. */
    public String bundle(String topic, long segmentId) throws Exception {
        if (isClassic(topic)) {
            return admin().lookups().getBundleRange(segmentName(topic, segmentId));
        }
        // The admin client's own lookup drops the last part of a segment's name.
        String namespace = TopicName.get(topic).getNamespace();
        String localName = segmentName(topic, segmentId).substring(("segment://" + namespace + "/").length());
        return request(
                "GET",
                "/lookup/v2/topic/segment/%s/%s/bundle".formatted(namespace, URLEncoder.encode(localName, UTF_8)));
    }

    @Override
    public void close() throws Exception {
        killAndDeleteData();
        for (Broker broker : brokers()) {
            broker.closeHelpers();
        }
    }

    /** Also runs when this JVM shuts down, perhaps while another thread closes the deployment. */
    void killAndDeleteData() throws Exception {
        synchronized (closing) {
            List<Child> children = children();
            for (int i = children.size() - 1; i >= 0; i--) {
                children.get(i).kill();
                deleteTree(children.get(i).directory());
            }
        }
    }

    public static boolean isClassic(String topic) {
        return topic.startsWith("persistent://");
    }

    private boolean isPartitioned(String topic) throws Exception {
        return admin().topics().getPartitionedTopicMetadata(topic).partitions > 0;
    }

    private Broker runningBroker() {
        return brokers().stream()
                .filter(broker -> broker.isAlive() && !broker.isFrozen())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No broker is running"));
    }

    private String entryBuckets(String method, String topic) throws Exception {
        return request(method, "/admin/v2/entry-buckets/" + TopicName.get(topic).getRestPath());
    }

    private String request(String method, String path) throws Exception {
        HttpResponse<String> response = runningBroker().http(method, path);
        if (response.statusCode() / 100 != 2) {
            throw new IOException("%s %s gave %d: %s".formatted(method, path, response.statusCode(), response.body()));
        }
        return response.body();
    }

    private void setBucketBudget(String budget) throws Exception {
        var brokers = admin().brokers();
        brokers.updateDynamicConfiguration(BUCKET_BUDGET, budget);
        Await.until(
                "the broker has a bucket budget of " + budget,
                SETTING_LIMIT,
                () -> budget.equals(brokers.getRuntimeConfigurations().get(BUCKET_BUDGET)));
    }

    public static void deleteTree(Path root) throws IOException {
        if (Files.exists(root)) {
            try (Stream<Path> tree = Files.walk(root)) {
                for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
    }
}
