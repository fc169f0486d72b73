package io.entrybuckets.proto.internal;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.HashRange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Gives every hash on the ring a value. Neighbours with equal values merge, so the size follows the state. */
public final class RingMap<V> {
    /** A longest stretch of the ring with one value. */
    public record Piece<V>(HashRange range, V value) {}

    private final TreeMap<Integer, V> byStart = new TreeMap<>();

    public RingMap(V everywhere) {
        byStart.put(0, everywhere);
    }

    /** Returns the number of pieces. */
    public int size() {
        return byStart.size();
    }

    public V get(int hash) {
        return requireNonNull(byStart.floorEntry(hash)).getValue();
    }

    /** Returns a snapshot in ring order, so the caller may update the map while it iterates. */
    public List<Piece<V>> pieces() {
        return pieces(Ranges.ALL);
    }

    /** As {@link #pieces()}, clipped to some ranges. */
    public List<Piece<V>> pieces(Ranges within) {
        List<Piece<V>> pieces = new ArrayList<>();
        for (HashRange range : within.list()) {
            int start = range.start();
            V value = get(start);
            for (Map.Entry<Integer, V> next :
                    byStart.subMap(start, false, range.end(), true).entrySet()) {
                pieces.add(new Piece<>(new HashRange(start, next.getKey() - 1), value));
                start = next.getKey();
                value = next.getValue();
            }
            pieces.add(new Piece<>(new HashRange(start, range.end()), value));
        }
        return pieces;
    }

    public void put(HashRange range, V value) {
        int after = range.end() + 1;
        if (after <= HashRange.MAX_HASH) {
            V following = get(after);
            if (following.equals(value)) {
                byStart.remove(after);
            } else {
                byStart.put(after, following);
            }
        }
        byStart.subMap(range.start(), after).clear();
        if (range.start() == 0 || !get(range.start() - 1).equals(value)) {
            byStart.put(range.start(), value);
        }
    }

    /** Applies a change to every value within some ranges, and returns whether anything differs now. */
    public boolean update(Ranges within, UnaryOperator<V> change) {
        boolean changed = false;
        for (Piece<V> piece : pieces(within)) {
            V value = change.apply(piece.value());
            if (!value.equals(piece.value())) {
                put(piece.range(), value);
                changed = true;
            }
        }
        return changed;
    }

    @Override
    public String toString() {
        return pieces().toString();
    }
}
