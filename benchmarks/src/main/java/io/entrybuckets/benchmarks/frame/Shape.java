package io.entrybuckets.benchmarks.frame;

import org.apache.pulsar.client.api.v5.ProducerBuilder;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.client.api.v5.config.CompressionPolicy;
import org.apache.pulsar.client.api.v5.config.CompressionType;

/**
 * What a backlog is made of.
 *
 * @param buckets of each segment
 */
public record Shape(int messages, int keys, int segments, int buckets, int payloadBytes, Packing packing) {

    /** How the producer makes entries. */
    public enum Packing {
        BATCHES,
        LZ4_BATCHES,
        BATCHES_OF_ONE;

        public ProducerBuilder<byte[]> configure(ProducerBuilder<byte[]> producer) {
            return switch (this) {
                case BATCHES -> producer;
                case LZ4_BATCHES -> producer.compressionPolicy(CompressionPolicy.of(CompressionType.LZ4));
                case BATCHES_OF_ONE ->
                    producer.batchingPolicy(
                            BatchingPolicy.builder().maxMessages(1).build());
            };
        }
    }

    /** Batched messages of 100 B on 100,000 keys, in one segment of four buckets. */
    public static Shape of(int messages) {
        return new Shape(messages, 100_000, 1, 4, 100, Packing.BATCHES);
    }

    public Shape withKeys(int count) {
        return new Shape(messages, count, segments, buckets, payloadBytes, packing);
    }

    public Shape withLayout(int segmentCount, int bucketsEach) {
        return new Shape(messages, keys, segmentCount, bucketsEach, payloadBytes, packing);
    }

    public Shape withPayloadBytes(int size) {
        return new Shape(messages, keys, segments, buckets, size, packing);
    }

    public Shape packedAs(Packing way) {
        return new Shape(messages, keys, segments, buckets, payloadBytes, way);
    }
}
