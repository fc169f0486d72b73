package io.entrybuckets.quorum.internal.slots;

/** A consumer on one cluster. It gives {@link SlotMerge#accept} what the subscription has not acknowledged. */
public interface Connection {

    /** Acknowledges a {@link Batch#lastId}. */
    void acknowledge(Object id);

    void close();

    /** Opens connections. None may call back before {@code open} has returned. */
    interface Factory<S> {
        Connection open(Origin origin, S settings);
    }
}
