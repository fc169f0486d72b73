package io.entrybuckets.broker.internal.status;

import io.entrybuckets.proto.HashRange;

/** Messages counted by part of the ring. Those of one entry are taken to lie evenly within its stamp. */
final class Tally {
    private static final int CELL_BITS = 10;
    private static final int CELL_WIDTH = 1 << CELL_BITS;

    private final double[] cells = new double[HashRange.ALL.width() / CELL_WIDTH];

    void add(HashRange stamp, int messages) {
        double perHash = (double) messages / stamp.width();
        for (int cell = stamp.start() >> CELL_BITS; cell <= stamp.end() >> CELL_BITS; cell++) {
            cells[cell] += perHash * overlap(stamp, cell);
        }
    }

    void add(Tally other) {
        for (int cell = 0; cell < cells.length; cell++) {
            cells[cell] += other.cells[cell];
        }
    }

    void halve() {
        for (int cell = 0; cell < cells.length; cell++) {
            cells[cell] /= 2;
        }
    }

    /** A range that ends within a cell gets its share of it. */
    double in(HashRange range) {
        double messages = 0;
        for (int cell = range.start() >> CELL_BITS; cell <= range.end() >> CELL_BITS; cell++) {
            messages += cells[cell] * overlap(range, cell) / CELL_WIDTH;
        }
        return messages;
    }

    private static int overlap(HashRange range, int cell) {
        int first = cell << CELL_BITS;
        return Math.min(range.end(), first + CELL_WIDTH - 1) - Math.max(range.start(), first) + 1;
    }
}
