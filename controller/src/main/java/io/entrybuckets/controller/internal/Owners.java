package io.entrybuckets.controller.internal;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.RingMap;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Who owns each hash of one segment, as pieces in ring order. Immutable.
 *
 * <p>An owner is a member's index in its {@link Target}, so that counting by owner needs only an array.
 */
final class Owners {
    static final int NOBODY = -1;
    static final Owners NONE = whole(NOBODY);

    private final int[] starts;
    private final int[] owners;

    private Owners(int[] starts, int[] owners) {
        this.starts = starts;
        this.owners = owners;
    }

    static Owners whole(int owner) {
        return new Owners(new int[] {0}, new int[] {owner});
    }

    int pieces() {
        return starts.length;
    }

    int owner(int piece) {
        return owners[piece];
    }

    int start(int piece) {
        return starts[piece];
    }

    int end(int piece) {
        return piece + 1 < starts.length ? starts[piece + 1] - 1 : HashRange.MAX_HASH;
    }

    HashRange range(int piece) {
        return new HashRange(start(piece), end(piece));
    }

    int pieceAt(int hash) {
        int found = Arrays.binarySearch(starts, hash);
        return found >= 0 ? found : -found - 2;
    }

    /** Returns how many different owners a range has. */
    long countIn(HashRange range) {
        return Arrays.stream(owners, pieceAt(range.start()), pieceAt(range.end()) + 1)
                .distinct()
                .count();
    }

    /** Returns the hashes that a piece has in common with a range that it overlaps. */
    HashRange overlap(int piece, HashRange range) {
        return new HashRange(Math.max(start(piece), range.start()), Math.min(end(piece), range.end()));
    }

    /** Returns the same ownership with every owner {@code i} called {@code newIndex[i]}. */
    Owners renumbered(int[] newIndex) {
        Builder result = new Builder(pieces());
        for (int piece = 0; piece < pieces(); piece++) {
            result.from(starts[piece], owners[piece] == NOBODY ? NOBODY : newIndex[owners[piece]]);
        }
        return result.build();
    }

    /** Returns this ownership with some ranges given to other owners. */
    Owners with(List<RingMap.Piece<Integer>> changes) {
        RingMap<Integer> ring = new RingMap<>(NOBODY);
        for (int piece = 0; piece < pieces(); piece++) {
            ring.put(range(piece), owners[piece]);
        }
        changes.forEach(change -> ring.put(change.range(), change.value()));
        Builder result = new Builder(pieces());
        ring.pieces().forEach(piece -> result.from(piece.range().start(), piece.value()));
        return result.build();
    }

    /** Marks everyone who owns a hash here or in {@code other}, but not in both. */
    void markDifferences(Owners other, BitSet changed) {
        int mine = 0;
        int theirs = 0;
        while (mine < pieces()) {
            if (owner(mine) != other.owner(theirs)) {
                mark(owner(mine), changed);
                mark(other.owner(theirs), changed);
            }
            int end = Math.min(end(mine), other.end(theirs));
            mine += end(mine) == end ? 1 : 0;
            theirs += other.end(theirs) == end ? 1 : 0;
        }
    }

    private static void mark(int owner, BitSet changed) {
        if (owner != NOBODY) {
            changed.set(owner);
        }
    }

    /** Takes pieces in ring order, the first from hash 0, and joins neighbours that have one owner. */
    static final class Builder {
        private int[] starts;
        private int[] owners;
        private int size;

        Builder(int expectedPieces) {
            starts = new int[expectedPieces];
            owners = new int[expectedPieces];
        }

        void from(int start, int owner) {
            if (size > 0 && owners[size - 1] == owner) {
                return;
            }
            if (size == starts.length) {
                starts = Arrays.copyOf(starts, 2 * size + 1);
                owners = Arrays.copyOf(owners, 2 * size + 1);
            }
            starts[size] = start;
            owners[size++] = owner;
        }

        Owners build() {
            return new Owners(Arrays.copyOf(starts, size), Arrays.copyOf(owners, size));
        }
    }
}
