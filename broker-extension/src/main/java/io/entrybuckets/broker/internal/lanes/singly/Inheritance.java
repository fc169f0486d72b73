package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.stored.Bequest;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts.Hole;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts.Span;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Slicing;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What stock consumers have acknowledged beyond the watermarks of slices that have since gone to members. A member goes on from a
 * watermark, and would be handed all that again. It is kept until every watermark has passed it.
 */
public final class Inheritance {
    /** Beyond either limit, the oldest bequest is forgotten. Its messages repeat, unless a watermark has passed them. */
    static final int MAX_BYTES = 1 << 20;

    static final int MAX_BEQUESTS = 64;

    /** About the heap that a hole takes, beside its bits. */
    private static final int HOLE_HEAP_BYTES = 100;

    private static final Comparator<Hole> BY_ENTRY = Comparator.comparing(Hole::entry);

    /**
     * What is known of one entry.
     *
     * @param slices those in which all its messages with a key are acknowledged
     * @param keyless whether all its other messages are
     * @param indexes further messages that are
     * @param holes the slices in which stock consumers have left it unfinished
     */
    public record Done(long slices, boolean keyless, BitSet indexes, long holes) {
        /** The hash is {@link Slicing#NO_KEY} for a message that may be spread. */
        public boolean has(int index, int hash) {
            return indexes.get(index) || (hash == Slicing.NO_KEY ? keyless : Slices.has(slices, Slices.of(hash)));
        }
    }

    /** The oldest is first. */
    private List<Bequest> bequests = List.of();

    private Offset end = Offset.START;

    public Inheritance(List<Bequest> stored) {
        keep(stored);
    }

    public List<Bequest> stored() {
        return bequests;
    }

    public void add(Bequest bequest) {
        List<Bequest> all = new ArrayList<>(bequests);
        all.add(bequest);
        while (all.size() > MAX_BEQUESTS
                || (all.size() > 1 && all.stream().mapToInt(Bequest::sizeBytes).sum() > MAX_BYTES)) {
            all.remove(0);
        }
        keep(all);
    }

    /** Every message before a point is over, by the watermarks alone. */
    public void cutAt(Offset point) {
        keep(bequests.stream().filter(bequest -> point.isBefore(bequest.end())).toList());
    }

    private void keep(List<Bequest> kept) {
        bequests = List.copyOf(kept);
        end = kept.stream().map(Bequest::end).reduce(Offset.START, Offset::max);
    }

    /** Returns the entry from which nothing is known. */
    public Offset end() {
        return end;
    }

    /** Returns null if nothing is known of an entry. A slice passes a delayed one, so only the cursor tells of that. */
    public @Nullable Done of(LogEntry<?> entry) {
        if (!entry.start().isBefore(end) || entry.traits().deliverAtMillis() != 0) {
            return null;
        }
        long slices = 0;
        long holes = 0;
        boolean keyless = false;
        BitSet indexes = new BitSet();
        for (Bequest bequest : bequests) {
            long done = passing(bequest, entry.start());
            int place = Collections.binarySearch(bequest.holes(), new Hole(entry.start(), 0, indexes), BY_ENTRY);
            if (place >= 0) {
                Hole hole = bequest.holes().get(place);
                done &= ~hole.slices();
                holes |= hole.slices();
                indexes.or(hole.done());
            }
            slices |= done;
            keyless |= Slices.has(done, Reach.keylessSliceOf(entry, isIn(bequest.spread(), entry.start())));
        }
        return new Done(slices, keyless, indexes, holes);
    }

    private static long passing(Bequest bequest, Offset entry) {
        long slices = 0;
        for (int slice = 0; slice < Slices.COUNT; slice++) {
            slices |= entry.isBefore(bequest.next().get(slice)) ? Slices.bit(slice) : 0;
        }
        return slices;
    }

    private static boolean isIn(@Nullable Span span, Offset entry) {
        return span != null && !entry.isBefore(span.from()) && entry.isBefore(span.to());
    }

    public long heldBytes() {
        return bequests.stream()
                .mapToLong(bequest -> (long) HOLE_HEAP_BYTES * bequest.holes().size() + bequest.sizeBytes())
                .sum();
    }
}
