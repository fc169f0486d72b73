package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.TransactionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The world as a dispatcher sees it. No method may call back into the dispatcher before it returns.
 *
 * @param <L> one connection of a member
 * @param <E> a stored entry
 */
public interface Host<L, E> {
    /** How much may be sent now. The last entry of a send may overshoot either figure. */
    record Room(int messages, long bytes) {
        public static final Room NONE = new Room(0, 0);
    }

    /** The transaction coordinator. Every call but the last is answered by the dispatcher's transaction events. */
    interface Transactions<L> {
        /** Goes on with those that were pending when the last dispatcher stored its watermarks. */
        void resume(Set<TransactionId> stored);

        /** Has the outcome kept for us. It counts as aborted if it is not this member's own. */
        void enlist(L link, TransactionId id);

        /** Aborts it, unless it has committed. */
        void abort(TransactionId id);

        /** The outcome is in the stored watermarks. */
        void forget(TransactionId id);
    }

    Transactions<L> transactions();

    long entriesFrom(Offset offset);

    /** Returns the point after the last confirmed entry. */
    Offset logEnd();

    /** Returns what permits, the channel and rate limits allow. The host calls {@code onTick} when that grows. */
    Room room(L link);

    /** Whether the broker's entry filters let this member have the entry. */
    boolean admits(L link, LogEntry<E> entry);

    /** Sends entries, numbered on from {@code firstCount}. They stay the window's: the host takes its own reference. */
    void send(L link, long run, int firstCount, List<LogEntry<E>> entries);

    void tell(L link, Notice notice);

    /** Tells a member why it is no longer served, and disconnects it. */
    void refuse(L link, String reason);

    /**
     * Starts a read, to be answered by {@code onRead} or {@code onReadFailed}.
     *
     * @param limit where a catch-up read must stop; null for the head
     */
    void read(Reader reader, Offset from, @Nullable Offset limit);

    void release(E entry);

    /** Returns this subscription's present share of the broker's window budget. */
    long windowLimitBytes(long usedBytes);

    /** Starts a write, to be answered by {@code onWatermarksStored}. Only closing starts one behind another. */
    void store(Watermarks watermarks);

    /** Likewise, to be answered by {@code onOwnersStored}. */
    void store(Owners owners);

    /** Notes that a member lost ranges without releasing them, so that messages may repeat. */
    void evicted(long memberId, Ranges ranges, String why);
}
