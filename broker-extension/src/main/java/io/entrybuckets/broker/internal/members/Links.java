package io.entrybuckets.broker.internal.members;

import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Notice;
import java.util.List;

/**
 * The members' connections. No method may call back before it returns.
 *
 * @param <L> one connection of a member
 * @param <E> a stored entry
 */
public interface Links<L, E> {
    /** Returns what permits, the channel and rate limits allow. The host calls {@code onTick} when that grows. */
    Room room(L link);

    /** Whether the broker's entry filters let this member have the entry. */
    boolean admits(L link, LogEntry<E> entry);

    /** Sends entries, numbered on from {@code firstCount}. They stay the window's: the host takes its own reference. */
    void send(L link, long run, int firstCount, List<LogEntry<E>> entries);

    void tell(L link, Notice notice);

    /** Tells a member why it is no longer served, and disconnects it. */
    void refuse(L link, String reason);

    /** Has a transaction's outcome kept for us. It counts as aborted if it is not this member's own. */
    void enlist(L link, TransactionId id);
}
