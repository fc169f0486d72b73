package io.entrybuckets.controller.internal;

import java.util.Arrays;

/**
 * Counts items into bins so that the bins end up within one of each other.
 *
 * <p>Every bin is due the same share, and the remainder goes one each to whichever bins take it first. Leaving that
 * choice open is what lets a caller keep items where they are.
 */
final class Quota {
    private final int share;
    private final int remainder;
    private final int[] counts;
    private int binsAboveShare;

    Quota(int items, int bins) {
        share = items / bins;
        remainder = items % bins;
        counts = new int[bins];
    }

    int count(int bin) {
        return counts[bin];
    }

    /** Returns how many more items a bin may take. */
    int room(int bin) {
        return counts[bin] > share ? 0 : share - counts[bin] + (binsAboveShare < remainder ? 1 : 0);
    }

    /** Returns how many items a bin should give up, unless other bins give up theirs first. */
    int surplus(int bin) {
        return counts[bin] <= share ? 0 : counts[bin] - share - (binsAboveShare > remainder ? 0 : 1);
    }

    /** Whether a bin has too many items whatever the other bins do. */
    boolean isOverfull(int bin) {
        return counts[bin] > share + 1;
    }

    boolean hasSurplus() {
        return binsAboveShare > remainder || Arrays.stream(counts).anyMatch(count -> count > share + 1);
    }

    /** Adds items to a bin, or removes them if the number is negative. */
    void add(int bin, int items) {
        binsAboveShare -= counts[bin] > share ? 1 : 0;
        counts[bin] += items;
        binsAboveShare += counts[bin] > share ? 1 : 0;
    }

    /** Adds one item to the first of the emptiest bins, and returns that bin. */
    int addToEmptiest() {
        int emptiest = 0;
        for (int bin = 1; bin < counts.length; bin++) {
            if (counts[bin] < counts[emptiest]) {
                emptiest = bin;
            }
        }
        add(emptiest, 1);
        return emptiest;
    }
}
