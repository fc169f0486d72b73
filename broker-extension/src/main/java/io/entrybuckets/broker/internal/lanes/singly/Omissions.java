package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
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
    private final SingleEntries log;
    private final Function<LogEntry<E>, @Nullable Slicing> slicer;

    public Omissions(Inheritance inheritance, SingleEntries log, Function<LogEntry<E>, @Nullable Slicing> slicer) {
        this.inheritance = inheritance;
        this.log = log;
        this.slicer = slicer;
    }

    /** Whether a run in some slices must wait at an entry, for the transaction of a stock consumer that had them. */
    public boolean awaitsTransaction(long slices, LogEntry<E> entry) {
        Inheritance.Done done = inheritance.of(entry);
        Known known = done == null || (done.holes() & slices) == 0 ? null : log.known(entry.start(), sizeOf(entry));
        return known != null && !known.pending().isEmpty();
    }

    /** Returns them by their indexes, or null if there is none. If none is left in these slices, it may name the others' too. */
    public @Nullable BitSet of(long slices, LogEntry<E> entry) {
        Inheritance.Done done = inheritance.of(entry);
        if (done == null && (entry.messages() == 1 || !log.isPartlyDeleted(entry.start()))) {
            return null;
        }
        Known known = log.known(entry.start(), sizeOf(entry));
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
        } else if (entry.traits().form() == Traits.Form.BATCH
                && ((slices & done.slices()) != 0 || (takesKeyless && done.keyless()))) {
            Slicing slicing = slicer.apply(entry);
            if (slicing != null) {
                IntStream.range(0, slicing.size())
                        .filter(index -> done.has(index, slicing.hash(index)))
                        .forEach(omitted::set);
            }
        }
    }

    /** Whether they are all that an entry has. */
    public static boolean areAll(BitSet omitted, LogEntry<?> entry) {
        return omitted.nextClearBit(0) >= sizeOf(entry);
    }

    private static int sizeOf(LogEntry<?> entry) {
        return Math.min(entry.messages(), PartId.MAX_MESSAGES);
    }
}
