package io.entrybuckets.proto.internal;

/** A batch that has been opened, so that new batches can be made of its messages. */
public interface OpenBatch {
    Slicing slicing();

    /** Returns all 32 bits of the hash of a message's key. */
    int wholeHash(int index);

    /** Returns an entry of some messages alone, as Pulsar would store it. */
    byte[] encode(int[] indexes);

    /** The memory that it takes. */
    long heldBytes();
}
