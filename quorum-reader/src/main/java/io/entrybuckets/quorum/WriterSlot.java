package io.entrybuckets.quorum;

/**
 * One sequence of offsets, which counts from 0 without holes.
 *
 * @param writer the name that a {@link QuorumProducer} was given
 * @param epoch tells the runs of that writer apart. A later run has a higher one, as far as its clock is right.
 * @param index from 0 to 63: a fixed share of the key hashes
 */
public record WriterSlot(String writer, long epoch, int index) {
    @Override
    public String toString() {
        return writer + "/" + Long.toHexString(epoch) + "/" + index;
    }
}
