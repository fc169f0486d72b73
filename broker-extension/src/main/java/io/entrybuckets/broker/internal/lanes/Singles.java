package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.broker.internal.lanes.log.CursorAcks;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.SingleEntries;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.singly.Delays;
import io.entrybuckets.broker.internal.lanes.singly.Inheritance;
import io.entrybuckets.broker.internal.lanes.singly.Parts;
import io.entrybuckets.broker.internal.lanes.singly.Reach;
import io.entrybuckets.broker.internal.lanes.stored.Bequest;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Progress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Joins the lanes with what is acknowledged singly. It takes the watermarks of stock consumers' slices from their {@link
 * Parts}, and has the cursor delete the entries that are done beyond its mark-delete position.
 */
public final class Singles {
    /** Hash 0 routes as 1. */
    private static final Ranges KEYLESS = Ranges.of(0, KeyHash.routed(0));

    /** Slices that start within so many entries of each other share a run, which keeps their messages in the log's order. */
    private static final int MAX_SPREAD_OF_RUN = 1_000;

    private static final int MAX_DELETED_AT_ONCE = 50_000;

    public final Reach reach;
    public final Parts parts;
    public final Delays delays;
    final Inheritance inheritance;

    private final LaneTable table;
    private final KeyTable keys;
    private final Host<?> host;

    /** How many members hold a lane, or claim one and do not stand by. */
    private int members;

    /** The slices that stay with stock consumers until the keyless messages that were spread are done. */
    private long spreading;

    /** Whether the handovers that are under way have a bequest of all slices. */
    private boolean bequeathed;

    private boolean encrypted;
    private boolean chunked;
    private boolean news;

    /** Before this, the cursor has been told of all that was done at the time. */
    private Offset deletedTo = Offset.START;

    Singles(
            boolean honoursDelays,
            LaneTable table,
            KeyTable keys,
            Host<?> host,
            StoredParts stored,
            long wallClockAheadMillis) {
        this.table = table;
        this.keys = keys;
        this.host = host;
        inheritance = new Inheritance(stored.bequests());
        reach = new Reach(stored, table::watermarkOf, keys::byKey, inheritance);
        delays = new Delays(honoursDelays, stored, wallClockAheadMillis);
        parts = new Parts(stored, reach, delays);
    }

    public int members() {
        return members;
    }

    public long slicesStillSpreading() {
        return spreading;
    }

    /** Whether stock consumers must leave all to the members, who could not be given just their own keys of a batch. */
    public boolean leavesAllToMembers() {
        return encrypted && members > 0;
    }

    /** Whether an entry can only go whole to a stock consumer, though it may hold keys of several slices. */
    static boolean isEncryptedMix(LogEntry<?> entry) {
        return entry.traits().form() == Traits.Form.ENCRYPTED_BATCH
                && Long.bitCount(Slices.overlapping(entry.stamp())) > 1;
    }

    /** No member has a slice that is before the end of the spreading. */
    boolean isForMembers(LogEntry<?> entry) {
        Offset spreadTo = reach.spreadTo();
        return leavesAllToMembers()
                && isEncryptedMix(entry)
                && (spreadTo == null || !entry.start().isBefore(spreadTo));
    }

    boolean hasReadChunks() {
        return chunked;
    }

    void onRead(List<? extends LogEntry<?>> entries) {
        for (LogEntry<?> entry : entries) {
            chunked |= entry.traits().form().isChunk();
            if (!encrypted && isEncryptedMix(entry)) {
                encrypted = true;
                news = true;
            }
        }
    }

    /** Returns whether {@link #beforeHandovers} must be called again. */
    boolean takeNews() {
        boolean taken = news;
        news = false;
        return taken;
    }

    /** Whether any slice knows more than its watermarks say. */
    private boolean isInUse() {
        return !reach.furthest(Slices.ALL).equals(Offset.START);
    }

    /** Brings the watermarks up to date. */
    void moveWatermarks() {
        Mark[] marks = isInUse() ? parts.marks() : new Mark[0];
        for (int slice = 0; slice < marks.length; slice++) {
            Ranges ranges = Slices.ranges(Slices.bit(slice));
            boolean lacksKeyless = slice == 0 && reach.lacksKeyless();
            table.acknowledge(lacksKeyless ? ranges.minus(KEYLESS) : ranges, marks[slice]);
        }
        if (marks.length > 0) {
            keys.follow(hash ->
                    reach.lacksKeyless() && KEYLESS.contains(hash) ? Offset.START : marks[Slices.of(hash)].resume());
        }
        Offset spreadTo = reach.spreadTo();
        if (spreadTo != null) {
            long open = Slices.overlapping(
                    table.where(Ranges.ALL, lane -> lane.watermark().resume().isBefore(spreadTo)));
            // Slice 0 stays too, so that it can go back for them if the last stock consumer leaves.
            spreading = open == 0 ? 0 : open | Slices.bit(0);
            if (open == 0) {
                reach.endSpreading(true);
                news = true;
            }
        }
    }

    // ---- Handovers

    /**
     * Comes before lanes change hands. Keyless messages are spread only while no member is about, since a member takes them
     * by hash 1. Returns whether slice 0 must start again for those, as no member has come to take it.
     */
    boolean beforeHandovers(Collection<? extends Holder<?>> holders) {
        long ofStock = Slices.within(holders.stream()
                .filter(Holder::isSingly)
                .map(holder -> holder.claims)
                .reduce(Ranges.NONE, Ranges::union));
        boolean standBy = encrypted && ofStock == Slices.ALL;
        members = (int) holders.stream()
                .filter(holder -> !holder.isSingly()
                        && !((standBy || holder.claims.isEmpty())
                                && table.heldBy(holder.id).isEmpty()))
                .count();
        Offset spreadFrom = reach.spreadFrom();
        if (members == 0) {
            if (spreadFrom == null && holders.stream().anyMatch(Holder::isSingly)) {
                reach.beginSpreading(table.highestWatermark(Ranges.ALL).passed());
            }
            return reach.lacksKeyless();
        }
        if (spreadFrom != null) {
            reach.limitSpreading(table.highestWatermark(Ranges.ALL).passed());
        }
        moveWatermarks();
        boolean stockFinishes = !reach.lacksKeyless() && (spreading & (~ofStock | slicesOfMembers(holders))) == 0;
        if (spreadFrom != null && spreading != 0 && !stockFinishes) {
            spreading = 0;
            bequeathed = true;
            inheritance.add(parts.bequest(Slices.ALL, this::doneTo));
            Mark first = Mark.at(
                    table.lowestWatermark(Ranges.ALL).resume().entryStart().max(spreadFrom));
            table.update(KEYLESS, lane -> lane.rewoundTo(first));
            parts.endSpreading();
        }
        return false;
    }

    void afterHandovers(Collection<? extends Holder<?>> holders) {
        long ofMembers = slicesOfMembers(holders);
        long fresh = ofMembers & ~reach.ofMembers();
        if (fresh != 0 && !bequeathed && isInUse()) {
            Bequest bequest = parts.bequest(fresh, slice -> Offset.START);
            // Without holes, the watermarks say as much.
            if (!bequest.holes().isEmpty()) {
                inheritance.add(bequest);
            }
        }
        bequeathed = false;
        parts.leaveToMembers(ofMembers);
        reclaimDelayed();
    }

    /** Returns the entry before which a slice's watermarks and keys have left nothing but delayed entries. */
    private Offset doneTo(int slice) {
        return lowestIn(Slices.ranges(Slices.bit(slice))).resume().entryStart();
    }

    private Mark lowestIn(Ranges ranges) {
        return keys.in(ranges, 0).stream()
                .map(KeyProgress::from)
                .filter(Objects::nonNull)
                .reduce(table.lowestWatermark(ranges), Mark::min);
    }

    private long slicesOfMembers(Collection<? extends Holder<?>> holders) {
        long ofMembers = 0;
        for (Holder<?> holder : holders) {
            ofMembers |= holder.isSingly() ? 0 : Slices.overlapping(table.heldBy(holder.id));
        }
        return ofMembers;
    }

    /** A delayed entry goes with its lane. */
    void reclaimDelayed() {
        delays.reclaim((member, hash) -> !table.heldBy(member).contains(hash));
    }

    /** Returns the runs in which the whole slices of some lanes begin to flow. */
    Map<Mark, Ranges> start(Ranges ready) {
        SortedMap<Offset, Long> byStart = new TreeMap<>();
        Slices.stream(Slices.within(ready)).forEach(slice -> {
            Ranges ranges = Slices.ranges(Slices.bit(slice));
            keys.in(ranges, 0).forEach(key -> reach.onWatermark(key.done()));
            Offset start = reach.start(slice, lowestIn(ranges), table.highestWatermark(ranges));
            byStart.merge(start, Slices.bit(slice), (one, other) -> one | other);
        });
        Map<Mark, Ranges> runs = new LinkedHashMap<>();
        Offset first = null;
        for (Map.Entry<Offset, Long> slices : byStart.entrySet()) {
            if (first == null || host.entriesFrom(first) - host.entriesFrom(slices.getKey()) > MAX_SPREAD_OF_RUN) {
                first = slices.getKey();
            }
            runs.merge(Mark.at(first), Slices.ranges(slices.getValue()), Ranges::union);
        }
        return runs;
    }

    /** A member's progress in an earlier dispatcher's runs may pass delayed entries that this had no time to store. */
    void onProgress(Holder<?> holder, List<Progress> progress) {
        Offset knownTo = holder.foreignTo;
        for (Progress part : progress) {
            Offset to = part.furthest();
            if (table.mayBeForeign(part.run())
                    && knownTo.isBefore(to)
                    && !part.ranges().isEmpty()) {
                delays.searchAlso(
                        table.lowestWatermark(part.ranges()).resume().entryStart(),
                        to.index() == 0 ? to : Offset.after(to.ledger(), to.entry()));
                holder.foreignTo = holder.foreignTo.max(to);
            }
        }
    }

    /** Takes some lanes back to their first delayed entry, for a consumer that knows no delays. Returns those that had any. */
    Ranges foldInto(Ranges lanes) {
        Offset first = delays.isEmpty() ? null : delays.giveUp(lanes);
        if (first == null) {
            return Ranges.NONE;
        }
        table.update(lanes, lane -> lane.rewoundTo(Mark.at(first)));
        return lanes;
    }

    void onFloorMoved(Offset floor) {
        parts.cutAt(floor);
        delays.cutAt(floor);
    }

    long heldBytes() {
        return parts.heldBytes() + delays.heldBytes() + inheritance.heldBytes();
    }

    // ---- The cursor

    /** As {@link CursorAcks#known}. */
    public @Nullable Known known(Offset entry, int size) {
        return host.singleEntries().known(entry, size);
    }

    /** Returns what is to be stored beside the watermarks, once it has forgotten what those have passed. */
    StoredParts stored() {
        if (!inheritance.stored().isEmpty()) {
            inheritance.cutAt(lowestIn(Ranges.ALL).resume());
        }
        return parts.stored(inheritance.stored());
    }

    /**
     * Has the cursor delete what a record leaves beyond the mark-delete position and is done. Pulsar's backlog is then true,
     * and a stock dispatcher would not repeat it. Returns whether the cursor has been told anything, or has more to hear.
     */
    boolean deleteDone(Watermarks record) {
        Offset floor = record.floor();
        List<Offset> done = new ArrayList<>(parts.takeFinished(floor));
        Offset to = record.parts().equals(StoredParts.NONE) ? Offset.START : doneBefore(record);
        deletedTo = deletedTo.max(floor.entryStart());
        if (deletedTo.isBefore(to)) {
            SingleEntries.Stretch stretch = host.singleEntries().undeleted(deletedTo, to, MAX_DELETED_AT_ONCE);
            stretch.entries().stream()
                    .filter(entry -> parts.find(entry) == null && !delays.has(entry))
                    .forEach(done::add);
            deletedTo = stretch.to();
        }
        if (!done.isEmpty()) {
            host.singleEntries().delete(done.stream().distinct().sorted().toList());
        }
        return !done.isEmpty() || deletedTo.isBefore(to);
    }

    /** Returns the entry before which every one is done, unless it has a part or is delayed. */
    private Offset doneBefore(Watermarks record) {
        Offset point = host.logEnd();
        for (int slice = 0; slice < Slices.COUNT; slice++) {
            point = point.min(reach.trusted(slice)
                    .max(table.lowestWatermark(Slices.ranges(Slices.bit(slice))).resume()));
        }
        StoredParts.Span unsearched = delays.unsearched();
        point = unsearched == null ? point : point.min(unsearched.from());
        return point.min(Objects.requireNonNullElse(record.keys().lowest(), point))
                .entryStart();
    }
}
