package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.internal.Offset;
import java.util.BitSet;
import java.util.List;

/**
 * One consumer, as the dispatcher sees it. Each kind of consumer has a front end that implements this, and that turns
 * what the consumer says into calls on {@link SegmentDispatcher}. These methods may ask the dispatcher questions, and
 * must change none of its lanes.
 *
 * @param <E> a stored entry
 */
public interface Outlet<E> {
    /**
     * How much a consumer may be sent now. The last entry of a send may overshoot each figure.
     *
     * @param cost see {@link LogEntry#cost}
     */
    record Room(int messages, long bytes, long cost) {
        public static final Room NONE = new Room(0, 0);

        public Room(int messages, long bytes) {
            this(messages, bytes, Long.MAX_VALUE);
        }

        public Room withCost(long limit) {
            return new Room(messages, bytes, limit);
        }

        /** Whether another entry may follow so much. */
        public boolean exceeds(long usedMessages, long usedBytes, long usedCost) {
            return usedMessages < messages && usedBytes < bytes && usedCost < cost;
        }
    }

    /** What the consumer holds, or the runs that serve it, are no longer as it was told. */
    void onChanged();

    /** Some of its lanes have stopped. They wait until the front end calls {@link SegmentDispatcher#settle}. */
    void onStopped();

    /** Its turn begins: whatever it must know before its next entry goes out now. */
    void beginTurn(long nowMillis);

    /** Returns how much it may be sent. The front end has the dispatcher advance when that grows. */
    Room room();

    /** Whether it takes care of the keys that are behind its lanes. If not, its lanes go back to their earliest keys. */
    boolean followsKeys();

    /** As {@link #room}, for the entries of a sweep. The keys that wait for those may be why it has no other room. */
    Room roomForSweep();

    /** Its sweep is over, and has sent what lies before this point. */
    void onSwept(Offset point);

    /** Whether the broker's entry filters let it have the entry. */
    boolean admits(LogEntry<E> entry);

    /** Stock consumers have acknowledged these messages of an entry that the next send brings. */
    void omit(Offset entry, BitSet indexes);

    /** The entries stay the window's, so the outlet takes its own reference to them. */
    void send(long run, List<LogEntry<E>> entries);
}
