package io.entrybuckets.client.internal.member;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import org.jspecify.annotations.Nullable;

/** One entry on its way through the inbox: first prefetched, then handed over message by message, then acknowledged. */
public final class Delivery<M> {
    final long ticket;
    final SegmentSession<M> session;
    final RunProgress run;
    final HashRange stamp;
    final int size;
    final int permits;
    final long cost;
    final long arrivedAtMillis;
    private final Offset start;
    private final @Nullable Offset firstChunk;

    /** The first chunk of the oldest message that was unfinished when this entry came. */
    private final @Nullable Offset cap;

    /** Null once nothing more of it will be handed over, so that an unacknowledged entry holds no payload. */
    private @Nullable Batch<M> batch;

    /** Every message before this one has been handed over, or is not ours. */
    private int next;

    /** A lane that it is in was taken away before it was acknowledged. */
    boolean lost;

    private int lastHanded = -1;
    private int lastAcked = -1;

    /** The last two messages that were handed over and need an acknowledgement. One that has failed needs none. */
    private int lastHeld = -1;

    private int heldBefore = -1;

    /** The run's ranges when they last covered the whole stamp: the fast path, in which no key is hashed. */
    private @Nullable Ranges covering;

    Delivery(
            long ticket,
            SegmentSession<M> session,
            RunProgress run,
            Batch<M> batch,
            @Nullable Offset cap,
            long nowMillis) {
        this.cap = cap;
        arrivedAtMillis = nowMillis;
        permits = batch.permits();
        this.ticket = ticket;
        this.session = session;
        this.run = run;
        this.batch = batch;
        start = batch.start();
        firstChunk = batch.firstChunk();
        stamp = batch.stamp();
        size = batch.size();
        cost = batch.cost();
        Offset first = run.start.passed();
        if (!first.isBefore(start)) {
            next = first.entryStart().equals(start) ? Math.min(first.index(), size) : size;
        }
    }

    public long ticket() {
        return ticket;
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

    private int routedHash(int index) {
        return routed(requireNonNull(batch).hash(index));
    }

    int routed(int hash) {
        return Ranges.routed(hash, stamp);
    }

    /** Returns the place of a message: for a chunked one, that of its last chunk. */
    Offset offsetOf(int index) {
        return new Offset(start.ledger(), start.entry(), index);
    }

    /** Whether a message that was handed over is still this member's to finish. */
    boolean isGood(int index, int hash) {
        return run.wasHanded(routed(hash), offsetOf(index));
    }

    boolean wasHandedAfter(int index) {
        return index < lastHeld;
    }

    void onFailed(int index) {
        lastHeld = index == lastHeld ? heldBefore : lastHeld;
    }

    boolean isAcknowledged(int index) {
        return index <= lastAcked;
    }

    /** Returns the point that acknowledging up to a message takes the run to. */
    Mark pointAfter(int index) {
        return before(index < lastHeld ? index + 1 : next);
    }

    /** The message is made first: if that fails, no acknowledgement must cover it. */
    M take() {
        M message = requireNonNull(batch).message(next, this, session.failuresOf(start, next));
        lastHanded = next++;
        heldBefore = lastHeld;
        lastHeld = lastHanded;
        return message;
    }

    /** Returns what has not been handed over, under a new ticket. Nothing more comes from this one. */
    Delivery<M> rest(long newTicket) {
        Delivery<M> rest = new Delivery<>(newTicket, session, run, requireNonNull(batch), cap, arrivedAtMillis);
        rest.next = next;
        close();
        return rest;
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
        if (lastAcked >= 0 || (lastHeld < 0 && (isStarted() || batch == null))) {
            run.acked = run.acked.max(pointAfter(lastAcked));
        }
    }

    /** Whether the application has messages of this entry that it has not acknowledged. */
    boolean holdsMessages() {
        return lastAcked < lastHeld;
    }

    boolean isDone() {
        return batch == null && !holdsMessages();
    }

    /** Returns the mark from which a message, and all that follow it, come whole. */
    Mark before(int index) {
        Offset point = index == size ? Offset.after(start.ledger(), start.entry()) : offsetOf(index);
        Offset resume = index < size && firstChunk != null ? firstChunk : point;
        return new Mark(cap == null ? resume : cap.min(resume), point);
    }
}
