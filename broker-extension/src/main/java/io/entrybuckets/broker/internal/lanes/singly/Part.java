package io.entrybuckets.broker.internal.lanes.singly;

import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one entry that a stock consumer is sent under one id. It holds no payload.
 *
 * <p>A part is in a consumer's hand, or is owed to the owner of its slices, or waits: for a transaction, for an entry filter,
 * or for the slice that will send it. Only {@link Parts} changes that.
 */
public final class Part {
    public final Unfinished entry;

    /** As in {@link PartId}. */
    public final int id;

    /** Those of its messages in the entry, in order; null for the whole entry. */
    public final int @Nullable [] indexes;

    /** Whether it is an entry whose delay has run out. Its lane has passed that, so it holds back no watermark. */
    public boolean delayed;

    /** Whether it counts as one message whatever it claims, since it is damaged. */
    public boolean damaged;

    /** Whether it has been sent as the whole entry, and still stands for all of it. */
    public boolean intact;

    public int redeliveries;

    /** The slices whose owner sends it, and that do not move while it is in a hand. */
    long slices;

    /** The slices whose watermarks it holds back. They are more than the others only for an entry that cannot be opened. */
    long covers;

    @Nullable
    Hand hand;

    @Nullable
    Hand lastHand;

    boolean owed;

    /** How many messages it counts for in its hand. */
    int counted;

    /** Its place among what its hand was sent. */
    long serial;

    long sentAtMillis;

    Part(Unfinished entry, int id, int @Nullable [] indexes) {
        this.entry = entry;
        this.id = id;
        this.indexes = indexes;
    }

    public int size() {
        return indexes == null ? entry.size : indexes.length;
    }

    /** Returns the index in the entry of its message {@code n}. */
    public int indexOf(int n) {
        return indexes == null ? n : indexes[n];
    }

    public long slices() {
        return slices;
    }

    public long covered() {
        return covers;
    }

    public boolean waits() {
        return hand == null && !owed;
    }

    public boolean covers(long others) {
        return (covers & others) != 0;
    }

    public boolean isOwedIn(long others) {
        return owed && (slices & others) != 0;
    }

    public @Nullable Hand hand() {
        return hand;
    }

    public boolean wasLastIn(Hand other) {
        return other.equals(lastHand);
    }

    public long serial() {
        return serial;
    }

    public long sentAtMillis() {
        return sentAtMillis;
    }

    /** Returns, by their places in the part, the messages that are neither acknowledged nor in a transaction. */
    public BitSet open() {
        BitSet open = new BitSet();
        for (int n = 0; n < size(); n++) {
            open.set(n, entry.isOpen(indexOf(n)));
        }
        return open;
    }

    public int openMessages() {
        return entry.isUntouched() ? size() : open().cardinality();
    }

    /** Returns the index in the entry of its first message that is not acknowledged, or -1. */
    int firstUndone() {
        if (indexes == null) {
            // A part that was loaded knows its size only once its entry has been read.
            int first = entry.firstUndone();
            return entry.size > 0 && first >= entry.size ? -1 : first;
        }
        for (int index : indexes) {
            if (!entry.isDone(index)) {
                return index;
            }
        }
        return -1;
    }

    boolean has(int index) {
        return indexes == null || Arrays.binarySearch(indexes, index) >= 0;
    }
}
