package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;

/** An entry that has nothing for the application. Its run passes it once everything before it is acknowledged. */
public record Empty<M>(Offset start, HashRange stamp, int permits, long cost) implements Batch<M> {
    @Override
    public int size() {
        return 0;
    }

    @Override
    public int hash(int index) {
        throw new IndexOutOfBoundsException(index);
    }

    @Override
    public M message(int index, Delivery<M> delivery, int failures) {
        throw new IndexOutOfBoundsException(index);
    }
}
