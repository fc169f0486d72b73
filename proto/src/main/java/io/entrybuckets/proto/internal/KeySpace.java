package io.entrybuckets.proto.internal;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import java.util.function.BinaryOperator;

/** An immutable set of whole key hashes: for each stretch of the high 16 bits, some ranges of the low 16. */
public final class KeySpace {
    public static final KeySpace NONE = new KeySpace(new RingMap<>(Ranges.NONE));

    private final RingMap<Ranges> byHighHash;

    private KeySpace(RingMap<Ranges> byHighHash) {
        this.byHighHash = byHighHash;
    }

    /** Returns the keys that a segment holds in some ranges of its ring. */
    public static KeySpace of(Layout.Segment segment, Ranges ranges) {
        RingMap<Ranges> keys = new RingMap<>(Ranges.NONE);
        keys.put(segment.keys(), ranges);
        return new KeySpace(keys);
    }

    public boolean isEmpty() {
        return byHighHash.size() == 1 && byHighHash.get(0).isEmpty();
    }

    /** Takes all 32 bits of a key's hash. */
    public boolean contains(int hash) {
        return byHighHash.get(hash >>> 16).contains(KeyHash.routed(hash & HashRange.MAX_HASH));
    }

    /** Returns the ranges of a segment's ring in which the set has any key. */
    public Ranges within(Layout.Segment segment) {
        return byHighHash.pieces(Ranges.of(segment.keys())).stream()
                .map(RingMap.Piece::value)
                .reduce(Ranges.NONE, Ranges::union);
    }

    public KeySpace union(KeySpace other) {
        return combine(other, Ranges::union);
    }

    public KeySpace intersect(KeySpace other) {
        return combine(other, Ranges::intersect);
    }

    public KeySpace minus(KeySpace other) {
        return combine(other, Ranges::minus);
    }

    private KeySpace combine(KeySpace other, BinaryOperator<Ranges> rule) {
        RingMap<Ranges> result = new RingMap<>(Ranges.NONE);
        for (RingMap.Piece<Ranges> mine : byHighHash.pieces()) {
            for (RingMap.Piece<Ranges> theirs : other.byHighHash.pieces(Ranges.of(mine.range()))) {
                result.put(theirs.range(), rule.apply(mine.value(), theirs.value()));
            }
        }
        return new KeySpace(result);
    }

    @Override
    public String toString() {
        return byHighHash.pieces().stream()
                .filter(piece -> !piece.value().isEmpty())
                .map(piece -> piece.range() + ":" + piece.value())
                .toList()
                .toString();
    }
}
