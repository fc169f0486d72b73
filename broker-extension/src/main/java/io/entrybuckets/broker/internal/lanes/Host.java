package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slicing;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The log, the cursor and the transactions, as a dispatcher sees them. No method may call back into the dispatcher before it returns.
 *
 * @param <E> a stored entry
 */
public interface Host<E> {
    /** The transaction coordinator. Every call but the last is answered by the dispatcher's transaction events. */
    interface Transactions {
        /** Goes on with those that were pending when the last dispatcher stored its watermarks. */
        void resume(Set<TransactionId> stored);

        /** Aborts it, unless it has committed. */
        void abort(TransactionId id);

        /** The outcome is in the stored watermarks. */
        void forget(TransactionId id);
    }

    Transactions transactions();

    SingleEntries singleEntries();

    long entriesFrom(Offset offset);

    /** Returns the point after the last confirmed entry. */
    Offset logEnd();

    /**
     * Starts a read, to be answered by {@code onRead} or {@code onReadFailed}.
     *
     * @param limit where a catch-up read must stop; null for the head
     */
    void read(ReadKind kind, Offset from, @Nullable Offset limit);

    void release(E entry);

    /** Returns the hashes of a batch's messages, or null if it is damaged or too large. */
    @Nullable
    Slicing slice(LogEntry<E> batch);

    /** Returns this subscription's present share of the broker's window budget. */
    long windowLimitBytes(long usedBytes);

    /** Starts a write, to be answered by {@code onWatermarksStored}. Only closing starts one behind another. */
    void store(Watermarks watermarks);

    /** Likewise, to be answered by {@code onOwnersStored}. */
    void store(StoredOwners owners);

    /** Notes that a consumer lost ranges without giving them up, so that messages may repeat. */
    void evicted(long id, Ranges ranges, Cause cause);
}
