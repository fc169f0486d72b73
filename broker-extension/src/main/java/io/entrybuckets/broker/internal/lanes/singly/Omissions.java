package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.broker.internal.lanes.log.CursorAcks;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Slicing;
import java.util.BitSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the messages that a member must not be handed, since stock consumers have acknowledged them. The {@link Inheritance}
 * knows of those that we served, and the cursor of those that Pulsar's own dispatcher served, or that a transaction has committed.
 */
public final class Omissions<E> {
    private final Inheritance inheritance;
    private final CursorAcks cursor;
    private final Function<LogEntry<E>, @Nullable Slicing> slicer;

    public Omissions(Inheritance inheritance, CursorAcks cursor, Function<LogEntry<E>, @Nullable Slicing> slicer) {
        this.inheritance = inheritance;
        this.cursor = cursor;
        this.slicer = slicer;
    }

    /** Whether a run in some slices must wait at an entry, for the transaction of a stock consumer that had them. */
    public boolean awaitsTransaction(long slices, LogEntry<E> entry) {
        Inheritance.Done done = inheritance.of(entry);
        Known known = done == null || done.holes() == 0 ? null : cursor.known(entry.start(), sizeOf(entry));
        if (known == null || known.pending().isEmpty()) {
            return false;
        }
        Slicing slicing = slicingOf(entry);
        return slicing == null
                || known.pending().stream().anyMatch(index -> Slices.has(slices, Slices.of(slicing.hash(index))));
    }

    /**
     * Returns the indexes of the messages to omit from an entry, or null if there is none. If that is all of these slices' messages,
     * it may name every message.
     */
    public @Nullable BitSet of(long slices, LogEntry<E> entry) {
        Inheritance.Done done = inheritance.of(entry);
        if (done == null && (entry.messages() == 1 || !cursor.isPartlyDeleted(entry.start()))) {
            return null;
        }
        Known known = cursor.known(entry.start(), sizeOf(entry));
        BitSet omitted = known == null ? new BitSet() : known.deleted();
        if (done != null) {
            addInherited(done, slices & Slices.overlapping(entry.stamp()), entry, omitted);
        }
        return omitted.isEmpty() ? null : omitted;
    }

    /** A batch is opened only if some of the slices are through with it, and others are not. */
    private void addInherited(Inheritance.Done done, long slices, LogEntry<E> entry, BitSet omitted) {
        boolean takesKeyless = Slices.has(slices, 0);
        omitted.or(done.indexes());
        if (entry.traits().form().isOneMessage()) {
            omitted.set(0, omitted.get(0) || done.has(0, entry.sliceHash()));
        } else if ((slices & ~done.slices()) == 0 && (!takesKeyless || done.keyless())) {
            omitted.set(0, sizeOf(entry));
        } else if ((slices & done.slices()) != 0 || (takesKeyless && done.keyless())) {
            Slicing slicing = slicingOf(entry);
            if (slicing != null) {
                IntStream.range(0, slicing.size())
                        .filter(index -> done.has(index, slicing.hash(index)))
                        .forEach(omitted::set);
            }
        }
    }

    private @Nullable Slicing slicingOf(LogEntry<E> entry) {
        return entry.traits().form() == Traits.Form.BATCH ? slicer.apply(entry) : null;
    }

    /** Whether every message of an entry is omitted. */
    public static boolean areAll(BitSet omitted, LogEntry<?> entry) {
        return omitted.nextClearBit(0) >= sizeOf(entry);
    }

    private static int sizeOf(LogEntry<?> entry) {
        return Math.min(entry.messages(), PartId.MAX_MESSAGES);
    }
}
