package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * What the front end needs of the broker, beside its consumers' links. No method may call back before it returns.
 *
 * @param <E> a stored entry
 */
public interface StockHost<E> {
    /** The messages of an entry that the cursor has deleted, and those that an open transaction has acknowledged. */
    record Known(BitSet deleted, BitSet pending) {}

    /** Returns null if the batch is damaged or too large. */
    @Nullable
    OpenBatch open(LogEntry<E> batch);

    /** Returns all 32 bits of the hash of the key in an entry's own metadata. */
    int wholeHashOf(LogEntry<E> entry);

    /** Returns how much memory open batches may take. */
    long openLimitBytes(long usedBytes);

    /** Returns null if Pulsar knows nothing of any message in an entry of this size. */
    @Nullable
    Known known(Offset entry, int size);

    /** Counts a delivery of a batch that cannot be opened. Returns false if it has had too many of late, and must wait. */
    boolean countDamaged(Offset batch);

    /** Returns how many messages all consumers together may leave unacknowledged. */
    int maxUnacknowledged();

    /** Returns the id that a part goes by: its second one, if a consumer has sought the first. */
    PartId nameOf(PartId part);
}
