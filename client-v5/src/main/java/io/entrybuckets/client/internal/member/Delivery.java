package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.HashRange;

/** Messages of one entry that are handed over in a row, and how far the application has acknowledged them. */
public abstract sealed class Delivery<M> permits RunDelivery, Redelivery, DelayedDelivery {
    final SegmentSession<M> session;
    final HashRange stamp;

    /** Deliveries take a ticket as they begin, so an acknowledgement covers those with a lower one. */
    long ticket;

    private int lastHanded = -1;
    private int lastAcked = -1;

    /** The last two messages that were handed over and need an acknowledgement. One that has failed needs none. */
    private int lastHeld = -1;

    private int heldBefore = -1;

    Delivery(SegmentSession<M> session, HashRange stamp) {
        this.session = session;
        this.stamp = stamp;
    }

    public long ticket() {
        return ticket;
    }

    /** Whether a message that was handed over is still this member's to finish. */
    abstract boolean isGood(int index, int key);

    /** Whether a lane that it is in was taken away before it was acknowledged. */
    abstract boolean isLost();

    /** Whether more of it may be handed over. */
    abstract boolean isOpen();

    /** Tells its run, or its key, how far it is acknowledged. */
    abstract void recordAcked();

    void onHanded(int index) {
        lastHanded = index;
        heldBefore = lastHeld;
        lastHeld = index;
    }

    void onFailed(int index) {
        lastHeld = index == lastHeld ? heldBefore : lastHeld;
    }

    void acknowledge(int index) {
        lastAcked = Math.max(lastAcked, Math.min(index, lastHanded));
    }

    int lastAcked() {
        return lastAcked;
    }

    boolean isStarted() {
        return lastHanded >= 0;
    }

    boolean wasHandedAfter(int index) {
        return index < lastHeld;
    }

    /** Whether the application has messages of it that it has not acknowledged. */
    boolean holdsMessages() {
        return wasHandedAfter(lastAcked);
    }

    boolean isDone() {
        return !isOpen() && !holdsMessages();
    }
}
