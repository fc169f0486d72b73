package io.entrybuckets.quorum.internal.slots;

import io.entrybuckets.quorum.internal.merge.Ballot;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A slot's open ballots, by rising offset. Nearly always they follow on from the slot's next offset without a hole, and
 * those are kept in a ring. Only the others pay for a tree.
 */
final class Ballots {
    private static final int SMALLEST_RING = 16;

    /** A ring with more places than this for each ballot shrinks, so that the ballots' budget covers it. */
    private static final int MAX_PLACES_PER_BALLOT = 16;

    /** All at or above {@link #ringEnd}. */
    private final NavigableMap<Long, Ballot<Held>> beyond = new TreeMap<>();

    private @Nullable Ballot<Held>[] ring = newRing(SMALLEST_RING);
    private long ringStart;
    private long ringEnd;
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    /** Takes an offset that is not below the start. */
    @Nullable
    Ballot<Held> get(long offset) {
        if (offset < ringEnd) {
            return ring[index(offset)];
        }
        return beyond.isEmpty() ? null : beyond.get(offset);
    }

    Ballot<Held> getOrOpen(long offset) {
        Ballot<Held> ballot = get(offset);
        if (ballot == null) {
            if (offset == ringEnd) {
                if (ringEnd - ringStart == ring.length) {
                    resize(2 * ring.length);
                }
                ringEnd++;
            }
            ballot = new Ballot<>(offset);
            put(ballot);
            size++;
        }
        return ballot;
    }

    void remove(Ballot<Held> ballot) {
        if (ballot.offset() < ringEnd) {
            ring[index(ballot.offset())] = null;
        } else {
            beyond.remove(ballot.offset());
        }
        size--;

        if (ring.length > SMALLEST_RING && ring.length / MAX_PLACES_PER_BALLOT > size) {
            resize(ring.length / 2);
        }
    }

    /** Moves the start up. No ballot may be left below it. */
    void startAt(long offset) {
        ringStart = offset;
        ringEnd = Math.max(ringEnd, offset);
    }

    Stream<Ballot<Held>> stream() {
        Stream<Ballot<Held>> inRing = LongStream.range(ringStart, ringEnd)
                .mapToObj(offset -> ring[index(offset)])
                .filter(Objects::nonNull);
        return Stream.concat(inRing, beyond.values().stream());
    }

    /** Those below an offset, as a copy. */
    List<Ballot<Held>> below(long offset) {
        return stream().takeWhile(ballot -> ballot.offset() < offset).toList();
    }

    int places() {
        return ring.length;
    }

    private void put(Ballot<Held> ballot) {
        if (ballot.offset() < ringEnd) {
            ring[index(ballot.offset())] = ballot;
        } else {
            beyond.put(ballot.offset(), ballot);
        }
    }

    private void resize(int places) {
        @Nullable Ballot<Held>[] old = ring;
        ring = newRing(places);
        ringEnd = ringStart + Math.min(ringEnd - ringStart, places);
        for (Ballot<Held> ballot : old) {
            if (ballot != null) {
                put(ballot);
            }
        }
    }

    private int index(long offset) {
        return (int) offset & (ring.length - 1);
    }

    @SuppressWarnings("unchecked") // An array of a generic type cannot be made otherwise.
    private static @Nullable Ballot<Held>[] newRing(int places) {
        return (Ballot<Held>[]) new Ballot<?>[places];
    }
}
