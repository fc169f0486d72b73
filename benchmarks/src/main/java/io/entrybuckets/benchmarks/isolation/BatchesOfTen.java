package io.entrybuckets.benchmarks.isolation;

import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** A new topic of four buckets, and a stock producer that writes entries of ten messages to each bucket in turn. */
final class BatchesOfTen implements AutoCloseable {
    static final int KEYS = 1_000;
    static final int BUCKETS = 4;

    /** More than enough messages for every key to have one, in whole batches. */
    static final int LAP = 2 * KEYS;

    private static final int BATCH = 10;

    /** A subscription that never reads. Its backlog is the number of entries. */
    private static final String KEEPER = "keeper";

    private final Standalone pulsar;
    private final String topic;
    private final Checker checker = new Checker(KEYS);
    private final Closer closer = new Closer();
    private final Publisher publisher;
    private final int[][] keysByBucket = new int[BUCKETS][];

    /** Written by whichever thread publishes, and read when none does. */
    private final long[] sentByKey = new long[KEYS];

    private int sent;

    BatchesOfTen(Run run) throws Exception {
        pulsar = run.pulsar();
        topic = pulsar.createTopic(1, BUCKETS);
        closer.add(() -> pulsar.topics().deleteScalableTopic(topic, true));
        run.enable(topic);
        pulsar.topics().createSubscription(topic, KEEPER, ScalableSubscriptionType.STREAM);
        Arrays.setAll(keysByBucket, BatchesOfTen::keysOf);
        // The delay is long so that only the count ends a batch.
        BatchingPolicy batching = BatchingPolicy.builder()
                .enabled(true)
                .maxMessages(BATCH)
                .maxPublishDelay(Duration.ofSeconds(1))
                .build();
        PulsarClient client = closer.add(Flavor.STOCK.connect(pulsar));
        publisher = closer.add(new Publisher(
                Publisher.producer(client, topic).batchingPolicy(batching).create(), checker));
        publisher.keys(this::nextKey);
    }

    String topic() {
        return topic;
    }

    Checker checker() {
        return checker;
    }

    Publisher publisher() {
        return publisher;
    }

    long entries() throws Exception {
        return pulsar.backlog(topic, KEEPER);
    }

    long sentTo(BitSet keys) {
        return keys.stream().mapToLong(key -> sentByKey[key]).sum();
    }

    @Override
    public void close() throws Exception {
        closer.close();
    }

    private int nextKey() {
        int batch = sent / BATCH;
        int[] keys = keysByBucket[batch % BUCKETS];
        int key = keys[(batch / BUCKETS * BATCH + sent % BATCH) % keys.length];
        sent++;
        sentByKey[key]++;
        return key;
    }

    private static int[] keysOf(int bucket) {
        int width = HashRange.ALL.width() / BUCKETS;
        return IntStream.range(0, KEYS)
                .filter(key -> KeyHash.of(Payload.keyName(key)) / width == bucket)
                .toArray();
    }
}
