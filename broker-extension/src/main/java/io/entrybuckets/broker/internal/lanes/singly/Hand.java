package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.proto.internal.Slices;

/** What one stock consumer has of the {@link Parts}. Only {@link #unacknowledged} is for other threads. */
public final class Hand {
    private final int[] partsBySlice = new int[Slices.COUNT];
    private long slices;
    private int parts;
    private volatile int unacknowledged;
    private long partsSent;
    private long furthestAcknowledged;
    private long acknowledgedAtMillis;
    private boolean acknowledgesIndexes;

    public Hand(long nowMillis) {
        acknowledgedAtMillis = nowMillis;
    }

    public int parts() {
        return parts;
    }

    /** In messages. */
    public int unacknowledged() {
        return unacknowledged;
    }

    /** Returns those in which it has a part. */
    public long slices() {
        return slices;
    }

    /** Whether it has acknowledged something that it was sent later. */
    public boolean hasPassed(Part part) {
        return part.serial < furthestAcknowledged;
    }

    public long silentMillis(long nowMillis) {
        return nowMillis - acknowledgedAtMillis;
    }

    /** Whether it has been seen to acknowledge single messages of a batch. Nothing else tells that a client does. */
    public boolean acknowledgesIndexes() {
        return acknowledgesIndexes;
    }

    public void onIndexesAcknowledged() {
        acknowledgesIndexes = true;
    }

    void onAcknowledged(Part part, long nowMillis) {
        furthestAcknowledged = Math.max(furthestAcknowledged, part.serial);
        acknowledgedAtMillis = nowMillis;
    }

    /** An empty hand has had nothing to acknowledge. */
    long nextSerial(long nowMillis) {
        acknowledgedAtMillis = parts == 0 ? nowMillis : acknowledgedAtMillis;
        return ++partsSent;
    }

    void countPart(long of, int change) {
        parts += change;
        for (long rest = of; rest != 0; rest &= rest - 1) {
            int slice = Slices.first(rest);
            partsBySlice[slice] += change;
            slices = partsBySlice[slice] > 0 ? slices | Slices.bit(slice) : slices & ~Slices.bit(slice);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
    void countMessages(int change) {
        unacknowledged += change;
    }
}
