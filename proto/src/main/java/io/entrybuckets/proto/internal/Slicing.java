package io.entrybuckets.proto.internal;

import java.util.Arrays;

/** Which messages of a batch are in which part: a slice, or {@link PartId#KEYLESS}. Immutable. */
public final class Slicing {
    /** Stands for the hash of a message without a key. No key is routed by it. */
    public static final int NO_KEY = 0;

    private final char[] hashes;

    /** The messages' indexes, by part. */
    private final int[] order;

    private final int[] starts = new int[PartId.KEYLESS + 2];
    private final long keyed;

    /** Takes over the hash that each message is routed by. */
    public Slicing(char[] hashes) {
        this.hashes = hashes;
        for (char hash : hashes) {
            starts[partOf(hash) + 1]++;
        }
        long slices = 0;
        for (int part = 0; part <= PartId.KEYLESS; part++) {
            slices |= part < Slices.COUNT && starts[part + 1] > 0 ? Slices.bit(part) : 0;
            starts[part + 1] += starts[part];
        }
        keyed = slices;
        order = new int[hashes.length];
        int[] free = starts.clone();
        for (int index = 0; index < hashes.length; index++) {
            order[free[partOf(hashes[index])]++] = index;
        }
    }

    private static int partOf(int hash) {
        return hash == NO_KEY ? PartId.KEYLESS : Slices.of(hash);
    }

    public int size() {
        return hashes.length;
    }

    public int hash(int index) {
        return hashes[index];
    }

    /** Returns the slices that have a message with a key. */
    public long keyed() {
        return keyed;
    }

    public boolean hasKeyless() {
        return starts[PartId.KEYLESS] < hashes.length;
    }

    /** Returns the indexes of a part's messages, in order. */
    public int[] indexesOf(int part) {
        return Arrays.copyOfRange(order, starts[part], starts[part + 1]);
    }
}
