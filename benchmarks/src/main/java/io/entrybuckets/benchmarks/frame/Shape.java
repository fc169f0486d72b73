package io.entrybuckets.benchmarks.frame;

/**
 * What a backlog is made of. Its producer batches by default, on keys drawn evenly.
 *
 * @param buckets of each segment
 */
public record Shape(int messages, int keys, int segments, int buckets, int payloadBytes) {
    /** Messages of 100 B on 100,000 keys, in one segment of four buckets. */
    public static Shape of(int messages) {
        return new Shape(messages, 100_000, 1, 4, 100);
    }

    public Shape withLayout(int segmentCount, int bucketsEach) {
        return new Shape(messages, keys, segmentCount, bucketsEach, payloadBytes);
    }

    public Shape withPayloadBytes(int size) {
        return new Shape(messages, keys, segments, buckets, size);
    }
}
