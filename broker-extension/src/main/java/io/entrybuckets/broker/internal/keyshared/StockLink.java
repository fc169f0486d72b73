package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.Outlet.Room;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import java.util.List;

/**
 * The connection of one stock consumer. No method may call back before it returns.
 *
 * @param <E> a stored entry
 */
public interface StockLink<E> {
    /** What the broker's entry filters say. */
    enum Verdict {
        ACCEPT,
        REJECT,
        RESCHEDULE
    }

    /** Returns what permits, the channel and rate limits allow. The host has the dispatcher advance when that grows. */
    Room room();

    /** Returns how many messages it may leave unacknowledged. */
    int maxUnacknowledged();

    /** Judges an entry of which it is about to get so many messages. */
    Verdict filter(LogEntry<E> entry, int messages);

    /** The entries stay the window's: the link takes its own reference. */
    void send(List<Parcel<E>> parcels);
}
