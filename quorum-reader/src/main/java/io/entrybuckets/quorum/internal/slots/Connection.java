package io.entrybuckets.quorum.internal.slots;

/** A consumer on one cluster. It gives {@link SlotMerge#accept} what the subscription has not acknowledged. */
public interface Connection {

    /** Acknowledges a {@link CopyBatch#lastId}. */
    void acknowledge(Object id);

    /**
     * Begins a {@link Look}: all that the cluster holds beyond the batches so far goes to {@link SlotMerge#found}, each
     * slot in order, and {@link SlotMerge#looked} follows. It must not call back before it has returned.
     */
    void look();

    void close();

    /** Opens connections. None may call back before {@code open} has returned. */
    interface Factory<S> {
        Connection open(Origin origin, S settings);
    }
}
