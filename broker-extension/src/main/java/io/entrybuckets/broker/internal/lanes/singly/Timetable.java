package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Time;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Delayed entries by position, each with its hash and the time at which it is due. It takes about 30 bytes an entry. */
final class Timetable {
    private static final int BLOCK_ENTRIES = 1_024;

    /** An entry is so many longs: its ledger, its number, when it is due, and its hash. */
    private static final int FIELDS = 4;

    private static final int NUMBER = 1;
    private static final int DUE = 2;
    private static final int HASH = 3;

    /** Neighbouring entries. What is known of their times spares a look at each. */
    private static final class Block {
        long[] rows = new long[FIELDS * 4];
        int size;

        /** The slices that had a due entry when the block was last looked through. */
        long dueSlices;

        /** When it must be looked through again. */
        long staleAtMillis = Long.MIN_VALUE;

        Offset at(int row) {
            return Offset.before(rows[FIELDS * row], rows[FIELDS * row + NUMBER]);
        }

        int hash(int row) {
            return (int) rows[FIELDS * row + HASH];
        }

        long due(int row) {
            return rows[FIELDS * row + DUE];
        }

        /** As {@link Arrays#binarySearch}. */
        int search(Offset entry) {
            int low = 0;
            for (int high = size; low < high; ) {
                int middle = (low + high) >>> 1;
                int order = at(middle).compareTo(entry);
                if (order == 0) {
                    return middle;
                }
                low = order < 0 ? middle + 1 : low;
                high = order < 0 ? high : middle;
            }
            return -low - 1;
        }

        /** Opens a gap at a row, or closes one if {@code change} is negative. */
        void shift(int row, int change) {
            if (FIELDS * (size + change) > rows.length) {
                rows = Arrays.copyOf(rows, 2 * rows.length);
            }
            int from = change < 0 ? row - change : row;
            System.arraycopy(rows, FIELDS * from, rows, FIELDS * (from + change), FIELDS * (size - from));
            size += change;
            if (4 * FIELDS * size < rows.length) {
                rows = Arrays.copyOf(rows, rows.length / 2);
            }
            staleAtMillis = Long.MIN_VALUE;
        }

        void refresh(long nowMillis) {
            if (staleAtMillis <= nowMillis) {
                dueSlices = 0;
                staleAtMillis = Time.NEVER;
                for (int row = 0; row < size; row++) {
                    dueSlices |= due(row) <= nowMillis ? Slices.bit(Slices.of(hash(row))) : 0;
                    staleAtMillis = due(row) <= nowMillis ? staleAtMillis : Math.min(staleAtMillis, due(row));
                }
            }
        }
    }

    /** In order, and none is empty. */
    private final List<Block> blocks = new ArrayList<>(0);

    private int size;

    int size() {
        return size;
    }

    Offset first() {
        return blocks.get(0).at(0);
    }

    Offset last() {
        Block block = blocks.get(blocks.size() - 1);
        return block.at(block.size - 1);
    }

    /** Returns an entry's hash, or -1 if it is not here. */
    int hashOf(Offset entry) {
        Block block = blocks.isEmpty() ? null : blocks.get(blockOf(entry));
        int row = block == null ? -1 : block.search(entry);
        return block == null || row < 0 ? -1 : block.hash(row);
    }

    /** Adds an entry, or changes its time. */
    void put(Offset entry, int hash, long dueMillis) {
        if (blocks.isEmpty() || (blocks.get(blocks.size() - 1).size == BLOCK_ENTRIES && last().isBefore(entry))) {
            blocks.add(new Block());
            insert(blocks.get(blocks.size() - 1), 0, entry, hash, dueMillis);
            return;
        }
        int number = blockOf(entry);
        Block block = blocks.get(number);
        int row = block.search(entry);
        if (row >= 0) {
            block.rows[FIELDS * row + DUE] = dueMillis;
            block.staleAtMillis = Long.MIN_VALUE;
        } else if (block.size < BLOCK_ENTRIES) {
            insert(block, -row - 1, entry, hash, dueMillis);
        } else {
            Block upper = new Block();
            upper.size = BLOCK_ENTRIES / 2;
            upper.rows = Arrays.copyOfRange(block.rows, FIELDS * upper.size, FIELDS * BLOCK_ENTRIES);
            block.shift(upper.size, -upper.size);
            blocks.add(number + 1, upper);
            put(entry, hash, dueMillis);
        }
    }

    private void insert(Block block, int row, Offset entry, int hash, long dueMillis) {
        block.shift(row, 1);
        System.arraycopy(
                new long[] {entry.ledger(), entry.entry(), dueMillis, hash}, 0, block.rows, FIELDS * row, FIELDS);
        size++;
    }

    void remove(Offset entry) {
        int number = blocks.isEmpty() ? -1 : blockOf(entry);
        int row = number < 0 ? -1 : blocks.get(number).search(entry);
        if (row >= 0) {
            remove(number, row, 1);
        }
    }

    void removeBefore(Offset point) {
        while (size > 0 && first().isBefore(point)) {
            int row = blocks.get(0).search(point);
            remove(0, 0, row >= 0 ? row : -row - 1);
        }
    }

    private void remove(int number, int row, int count) {
        Block block = blocks.get(number);
        block.shift(row, -count);
        size -= count;
        if (block.size == 0) {
            blocks.remove(number);
        }
    }

    /** Returns the first entries before a point that are due and whose hash is wanted. Such a hash lies in these slices. */
    List<Offset> due(long slices, IntPredicate wanted, Offset before, int max, long nowMillis) {
        List<Offset> found = new ArrayList<>();
        for (int number = 0; number < blocks.size() && found.size() < max; number++) {
            Block block = blocks.get(number);
            block.refresh(nowMillis);
            for (int row = 0; (block.dueSlices & slices) != 0 && row < block.size && found.size() < max; row++) {
                if (block.due(row) <= nowMillis && wanted.test(block.hash(row))) {
                    if (!block.at(row).isBefore(before)) {
                        return found;
                    }
                    found.add(block.at(row));
                }
            }
        }
        return found;
    }

    /** Returns every entry whose hash is wanted, in order. */
    List<Offset> all(IntPredicate wanted) {
        return blocks.stream()
                .flatMap(block -> IntStream.range(0, block.size)
                        .filter(row -> wanted.test(block.hash(row)))
                        .mapToObj(block::at))
                .toList();
    }

    /** Returns when the next entry falls due that is not due yet. */
    long nextDueMillis(long nowMillis) {
        long nextMillis = Time.NEVER;
        for (Block block : blocks) {
            block.refresh(nowMillis);
            nextMillis = Math.min(nextMillis, block.staleAtMillis);
        }
        return nextMillis;
    }

    /** Returns the last block that begins at or before an entry, or else the first. */
    private int blockOf(Offset entry) {
        int low = 0;
        for (int high = blocks.size() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            boolean later = entry.isBefore(blocks.get(middle).at(0));
            low = later ? low : middle;
            high = later ? middle - 1 : high;
        }
        return low;
    }
}
