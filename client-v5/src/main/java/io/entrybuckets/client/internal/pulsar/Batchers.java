package io.entrybuckets.client.internal.pulsar;

import java.util.List;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.impl.EntryBucketBatcherBuilder;

/** Lends classic producers the batcher that Pulsar's client keeps for the segments of scalable topics. */
public final class Batchers {
    private Batchers() {}

    public static BatcherBuilder splitAt(List<Integer> splits) {
        try {
            return new EntryBucketBatcherBuilder(splits);
        } catch (NoClassDefFoundError e) {
            throw new IllegalStateException(
                    "This Pulsar client cannot stamp batches. Use version 5.0, which works with 4.2 brokers too", e);
        }
    }
}
