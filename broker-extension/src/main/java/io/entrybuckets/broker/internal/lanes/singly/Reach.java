package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Slicing;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How far each slice has been read for stock consumers, and which slices an entry is for.
 *
 * <p>A message without a key belongs to hash 1 for our own client. While stock consumers are alone, it belongs to a slice
 * that its producer and sequence id choose. That rule holds from one entry on, which no slice had reached when it began. It ends likewise.
 */
public final class Reach {
    private static final int KEYLESS_HASH = KeyHash.routed(0);

    private final IntFunction<Mark> watermarkOf;

    /** Gives the keys that members have left behind their lanes, or ahead of them. */
    private final Supplier<Map<Integer, KeyProgress>> keysApart;

    private final Inheritance inheritance;

    /** Each message before this is done, or is in a part. {@link Offset#START} where only the watermarks count. */
    private final SliceOffsets next;

    /** No watermark is beyond both this and its slice's {@link #next}. */
    private Offset watermarksTo = Offset.START;

    private @Nullable Offset spreadFrom;
    private @Nullable Offset spreadTo;

    /** Whether slice 0 has to go back for keyless messages that were other slices' when it passed them. */
    private boolean lacksKeyless;

    /** The slices in which a member has a lane. */
    private long ofMembers;

    public Reach(
            StoredParts stored,
            IntFunction<Mark> watermarkOf,
            Supplier<Map<Integer, KeyProgress>> keysApart,
            Inheritance inheritance) {
        this.keysApart = keysApart;
        this.inheritance = inheritance;
        this.watermarkOf = watermarkOf;
        next = new SliceOffsets(
                slice -> stored.next().isEmpty() ? Offset.START : stored.next().get(slice));
        spreadFrom = stored.spreadFrom();
        spreadTo = spreadFrom == null ? null : stored.spreadTo();
    }

    // ---- Which slices an entry is for

    /** Returns the slices that may have messages in an entry. */
    public long slicesOf(LogEntry<?> entry) {
        if (entry.traits().form().isOneMessage()) {
            return Slices.bit(homeOf(entry));
        }
        long stamped = Slices.overlapping(entry.stamp());
        return entry.stamp().contains(KEYLESS_HASH) ? stamped | Slices.bit(keylessSliceOf(entry)) : stamped;
    }

    /** Returns the slice whose owner gets an entry that is not opened. */
    public int homeOf(LogEntry<?> entry) {
        return entry.maySpread() ? keylessSliceOf(entry) : Slices.of(entry.hash());
    }

    public int keylessSliceOf(LogEntry<?> entry) {
        return keylessSliceOf(entry, spreads(entry));
    }

    static int keylessSliceOf(LogEntry<?> entry, boolean spread) {
        return Slices.of(spread ? entry.traits().origin() & HashRange.MAX_HASH : KEYLESS_HASH);
    }

    private boolean spreads(LogEntry<?> entry) {
        return spreadFrom != null
                && !entry.start().isBefore(spreadFrom)
                && (spreadTo == null || entry.start().isBefore(spreadTo));
    }

    // ---- How far they are

    /** Returns those of some slices that have yet to reach an entry. */
    public long before(long slices, Offset entry) {
        long before = 0;
        for (long rest = slices; rest != 0; rest &= rest - 1) {
            int slice = Slices.first(rest);
            before |= entry.isBefore(trusted(slice)) ? 0 : Slices.bit(slice);
        }
        return before;
    }

    /** Whether a stock consumer's run is still to bring an entry to its home slice. */
    public boolean willBringHome(LogEntry<?> entry) {
        long home = Slices.bit(homeOf(entry));
        Mark watermark = watermarkOf.apply(Slices.ranges(home).list().get(0).start());
        return before(home & ~ofMembers, entry.start()) != 0
                && !entry.start().isBefore(watermark.resume().entryStart());
    }

    /** Whether some of an entry's messages may be over, in a slice that is only now reaching it. */
    public boolean mayBeOver(LogEntry<?> entry) {
        return entry.start().isBefore(watermarksTo) || entry.start().isBefore(inheritance.end());
    }

    /**
     * Returns a test, by its index, of whether a message of an entry was over before its slice began to flow.
     *
     * @param hashOf gives {@link Slicing#NO_KEY} for one that may be spread
     * @param wholeHashOf gives all 32 bits
     */
    public IntPredicate overIn(LogEntry<?> entry, IntUnaryOperator hashOf, IntUnaryOperator wholeHashOf) {
        Inheritance.Done done = inheritance.of(entry);
        return index -> (done != null && done.has(index, hashOf.applyAsInt(index)))
                || isPassed(entry, index, hashOf.applyAsInt(index), wholeHashOf);
    }

    private boolean isPassed(LogEntry<?> entry, int index, int hash, IntUnaryOperator wholeHashOf) {
        if (hash == Slicing.NO_KEY && spreads(entry)) {
            return false;
        }
        Mark mark = watermarkOf.apply(KeyHash.routed(hash));
        Map<Integer, KeyProgress> keys = keysApart.get();
        KeyProgress key = keys.isEmpty()
                ? null
                : keys.get((wholeHashOf.applyAsInt(index) & ~HashRange.MAX_HASH) | KeyHash.routed(hash));
        if (key != null) {
            mark = (key.from() == null ? mark : mark.min(key.from())).passing(key.done());
        }
        return new Offset(entry.start().ledger(), entry.start().entry(), index)
                .isBefore(entry.traits().form() == Traits.Form.CHUNK ? mark.resume() : mark.passed());
    }

    /** Returns how far a slice has been read, whether or not it lacks keyless messages. */
    public Offset next(int slice) {
        return next.get(slice);
    }

    public boolean lacksKeyless() {
        return lacksKeyless;
    }

    /** As {@link #next}, for all its messages. */
    public Offset trusted(int slice) {
        return slice == 0 && lacksKeyless ? Offset.START : next.get(slice);
    }

    public Offset furthest(long slices) {
        Offset furthest = Offset.START;
        for (long rest = slices; rest != 0; rest &= rest - 1) {
            furthest = furthest.max(next.get(Slices.first(rest)));
        }
        return furthest;
    }

    /** Returns the entry at which a slice begins to flow, given the lowest and the highest of its watermarks. */
    public Offset start(int slice, Mark lowest, Mark highest) {
        next.set(slice, trusted(slice).max(lowest.resume().entryStart()));
        lacksKeyless &= slice != 0;
        onWatermark(highest.passed());
        return next.get(slice);
    }

    /** A watermark has moved for another reason than a stock consumer's acknowledgement. */
    public void onWatermark(Offset point) {
        watermarksTo = watermarksTo.max(point);
    }

    /** Moves those of some slices that have begun to flow up to a point. */
    public void pass(long slices, Offset point) {
        for (long rest = slices; rest != 0; rest &= rest - 1) {
            int slice = Slices.first(rest);
            if (!next(slice).equals(Offset.START)) {
                next.set(slice, next(slice).max(point));
            }
        }
    }

    // ---- Members come and go

    public long ofMembers() {
        return ofMembers;
    }

    /** Takes the slices in which members have a lane, and returns those that had none before. */
    long setOfMembers(long slices) {
        long fresh = slices & ~ofMembers;
        ofMembers = slices;
        Slices.stream(fresh).forEach(slice -> next.set(slice, Offset.START));
        lacksKeyless &= !Slices.has(fresh, 0);
        return fresh;
    }

    public @Nullable Offset spreadFrom() {
        return spreadFrom;
    }

    public @Nullable Offset spreadTo() {
        return spreadTo;
    }

    /** Returns the entries so far whose keyless messages are spread, or null. */
    StoredParts.@Nullable Span spread() {
        return spreadFrom == null
                ? null
                : new StoredParts.Span(spreadFrom, spreadTo == null ? furthest(Slices.ALL) : spreadTo);
    }

    /** {@code highest} is the furthest watermark. */
    public void beginSpreading(Offset highest) {
        spreadFrom = firstUnreached(highest);
    }

    /** Spreads nothing that no slice has reached yet. */
    public void limitSpreading(Offset highest) {
        spreadTo = spreadTo == null ? firstUnreached(highest) : spreadTo;
    }

    private Offset firstUnreached(Offset highest) {
        return furthest(Slices.ALL)
                .max(highest.index() == 0 ? highest : Offset.after(highest.ledger(), highest.entry()));
    }

    /** Unless all that was spread is {@code done}, slice 0 must go back for it. */
    public void endSpreading(boolean done) {
        spreadFrom = null;
        spreadTo = null;
        lacksKeyless |= !done;
    }
}
