package io.entrybuckets.proto;

import java.util.ArrayList;
import java.util.List;

/** Turns a segment's split points, as Pulsar's layout lists them, into its buckets. */
public final class EntryBucketSplits {
    private EntryBucketSplits() {}

    /**
     * Returns the buckets in ring order.
     *
     * @param splits the first hash of every bucket but the first; none means one bucket
     * @throws IllegalArgumentException unless the splits rise strictly within 1..65535
     */
    public static List<HashRange> ranges(List<Integer> splits) {
        List<HashRange> buckets = new ArrayList<>(splits.size() + 1);
        HashRange rest = HashRange.ALL;
        for (int split : splits) {
            if (split <= rest.start() || split > rest.end()) {
                throw new IllegalArgumentException("Bucket splits must rise within 1..65535, but got " + splits);
            }
            buckets.add(new HashRange(rest.start(), split - 1));
            rest = new HashRange(split, rest.end());
        }
        buckets.add(rest);
        return List.copyOf(buckets);
    }
}
