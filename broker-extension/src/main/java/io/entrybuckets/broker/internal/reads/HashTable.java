package io.entrybuckets.broker.internal.reads;

import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Maps 64-bit hashes to the greatest positive number put for each, in 16 bytes a slot. Between three eighths and three
 * quarters of the slots are in use, so a hash takes 22 to 43 bytes. It grows a shard at a time, which keeps pauses short.
 */
final class HashTable {
    static final long ABSENT = 0;

    private static final int SHARD_BITS = 6;
    private static final int MIN_SLOTS = 2;
    private static final long[] NO_SLOTS = {};

    private final IndexBudget budget;

    /** Each slot is a hash and then its value. A hash lies at or after the slot that its low bits name. */
    private final long[][] shards = new long[1 << SHARD_BITS][];

    private final int[] sizes = new int[shards.length];

    HashTable(IndexBudget budget) {
        this.budget = budget;
        Arrays.fill(shards, NO_SLOTS);
    }

    long get(long hash) {
        long[] slots = shards[shardOf(hash)];
        return slots.length == 0 ? ABSENT : slots[find(slots, hash) + 1];
    }

    /** Returns false if the hash is new and the budget has no room for it. */
    boolean put(long hash, long value) {
        int shard = shardOf(hash);
        long[] slots = shards[shard];
        int at = slots.length == 0 ? -1 : find(slots, hash);
        if (at < 0 || slots[at + 1] == ABSENT) {
            if (8L * (sizes[shard] + 1) > 3L * slots.length) {
                return grow(shard) && put(hash, value);
            }
            sizes[shard]++;
            slots[at] = hash;
        }
        slots[at + 1] = Math.max(slots[at + 1], value);
        return true;
    }

    /** Empties it, and gives its bytes back. */
    void clear() {
        budget.giveBack(Stream.of(shards)
                .mapToLong(slots -> (long) slots.length * Long.BYTES)
                .sum());
        Arrays.fill(shards, NO_SLOTS);
        Arrays.fill(sizes, 0);
    }

    private boolean grow(int shard) {
        long[] old = shards[shard];
        int length = 2 * Math.max(MIN_SLOTS, old.length);
        if (!budget.tryTake((long) (length - old.length) * Long.BYTES)) {
            return false;
        }
        long[] slots = new long[length];
        for (int from = 0; from < old.length; from += 2) {
            if (old[from + 1] != ABSENT) {
                System.arraycopy(old, from, slots, find(slots, old[from]), 2);
            }
        }
        shards[shard] = slots;
        return true;
    }

    /** Returns the slot that has a hash, or else the free one where it belongs. */
    private static int find(long[] slots, long hash) {
        int mask = slots.length - 1;
        int at = ((int) hash << 1) & mask;
        while (slots[at + 1] != ABSENT && slots[at] != hash) {
            at = (at + 2) & mask;
        }
        return at;
    }

    private static int shardOf(long hash) {
        return (int) (hash >>> (Long.SIZE - SHARD_BITS));
    }
}
