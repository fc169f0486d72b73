package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import org.jspecify.annotations.Nullable;

/** One entry on its way through the inbox: first prefetched, then handed over message by message, then acknowledged. */
final class Delivery<M> {
    final long ticket;
    final SegmentSession<M> session;
    final RunProgress run;
    final HashRange stamp;
    final int size;
    final long cost;
    private final Offset start;

    /** Null once nothing more of it will be handed over, so that an unacknowledged entry holds no payload. */
    private @Nullable Batch<M> batch;

    /** Every message before this one has been handed over, or is not ours. */
    private int next;

    private int lastHanded = -1;
    private int lastAcked = -1;

    /** The run's ranges when they last covered the whole stamp: the fast path, in which no key is hashed. */
    private @Nullable Ranges covering;

    Delivery(long ticket, SegmentSession<M> session, RunProgress run, Batch<M> batch) {
        this.ticket = ticket;
        this.session = session;
        this.run = run;
        this.batch = batch;
        start = batch.start();
        stamp = batch.stamp();
        size = batch.size();
        cost = batch.cost();
        next = run.start.entryStart().equals(start) ? Math.min(run.start.index(), size) : 0;
    }

    /** Skips the messages of other owners, and returns whether one of ours is left. */
    @SuppressWarnings("ReferenceEquality")
    boolean hasNext() {
        Ranges ours = run.flowing;
        if (ours == covering || ours.covers(stamp.start(), stamp.end())) {
            covering = ours;
        } else if (ours.overlaps(stamp.start(), stamp.end())) {
            while (next < size && !ours.contains(routedHash(next))) {
                next++;
            }
        } else {
            next = size;
        }
        return next < size;
    }

    /** Only the owners that the stamp names get the entry, so a message that a false stamp misses goes to one of them. */
    private int routedHash(int index) {
        return Math.min(Math.max(requireNonNull(batch).hash(index), stamp.start()), stamp.end());
    }

    M take() {
        lastHanded = next++;
        return requireNonNull(batch).message(lastHanded, ticket);
    }

    /** Only right after {@link #take}. */
    int hashOfLastHanded() {
        return routedHash(lastHanded);
    }

    int remaining() {
        return size - next;
    }

    boolean isStarted() {
        return lastHanded >= 0;
    }

    /** Tells the run how far this entry has been handed over. */
    void recordHanded() {
        run.handed = run.handed.max(before(next));
    }

    void close() {
        batch = null;
    }

    void acknowledge(int index) {
        lastAcked = Math.max(lastAcked, Math.min(index, lastHanded));
    }

    /** Tells the run how far this entry is acknowledged. Other owners' messages after the last of ours count too. */
    void recordAcked() {
        if (isStarted() ? lastAcked >= 0 : batch == null) {
            run.acked = run.acked.max(before(holdsMessages() ? lastAcked + 1 : next));
        }
    }

    /** Whether the application has messages of this entry that it has not acknowledged. */
    boolean holdsMessages() {
        return lastAcked < lastHanded;
    }

    boolean isDone() {
        return batch == null && !holdsMessages();
    }

    private Offset before(int index) {
        return index == size
                ? Offset.after(start.ledger(), start.entry())
                : new Offset(start.ledger(), start.entry(), index);
    }
}
