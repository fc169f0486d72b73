package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import org.jspecify.annotations.Nullable;

/**
 * What the front end needs of the broker, beside its consumers' links. No method may call back before it returns.
 *
 * @param <E> a stored entry
 */
public interface StockHost<E> {
    /** Returns null if the batch is damaged or too large. */
    @Nullable
    OpenBatch open(LogEntry<E> batch);

    /** Returns all 32 bits of the hash of the key in an entry's own metadata. */
    int wholeHashOf(LogEntry<E> entry);

    /** Returns how much memory open batches may take. */
    long openLimitBytes(long usedBytes);

    /** Counts a delivery of a batch that cannot be opened. Returns false if it has had too many of late, and must wait. */
    boolean countDamaged(Offset batch);

    /** Returns how many messages all consumers together may leave unacknowledged. */
    int maxUnacknowledged();

    /** Returns the id that a part goes by: its second one, if a consumer has sought the first. */
    PartId nameOf(PartId part);
}
