package io.entrybuckets.client;

import io.entrybuckets.client.internal.pulsar.Batchers;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.BatcherBuilder;

/**
 * Makes a classic Java producer batch by bucket and stamp each batch, as a producer of scalable topics does. The broker
 * can then send a batch to one consumer, and need not send it to all.
 *
 * <pre>{@code
 * client.newProducer().topic("orders").batcherBuilder(BucketBatcher.create()).create();
 * }</pre>
 *
 * <p>The producer must be from Pulsar's 5.0 client, which works with 4.2 brokers too. Any consumer can read its batches.
 */
public final class BucketBatcher {
    private static final int MAX_BUCKETS = 1_024;

    private BucketBatcher() {}

    /** Batches by the four buckets that consumers share a partition by. */
    public static BatcherBuilder create() {
        return create(Layout.CLASSIC_BUCKETS.size());
    }

    /**
     * Batches by more buckets, for a topic with more than four consumers to a partition. Batches shrink accordingly.
     *
     * @param buckets a power of two, from 4 to 1,024
     */
    public static BatcherBuilder create(int buckets) {
        int fewest = Layout.CLASSIC_BUCKETS.size();
        if (Integer.bitCount(buckets) != 1 || buckets < fewest || buckets > MAX_BUCKETS) {
            throw new IllegalArgumentException(
                    "buckets must be a power of two from " + fewest + " to " + MAX_BUCKETS + ", but is " + buckets);
        }
        int width = HashRange.ALL.width() / buckets;
        return Batchers.splitAt(
                IntStream.range(1, buckets).mapToObj(i -> i * width).toList());
    }
}
