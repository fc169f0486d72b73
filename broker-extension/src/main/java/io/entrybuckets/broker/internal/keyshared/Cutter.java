package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.Singles;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.singly.Part;
import io.entrybuckets.broker.internal.lanes.singly.Parts;
import io.entrybuckets.broker.internal.lanes.singly.Reach;
import io.entrybuckets.broker.internal.lanes.singly.Unfinished;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Slicing;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Makes the parts of the entries that a consumer's slices reach.
 *
 * <p>An entry goes as it is stored, under its own id, if all of it is for one consumer or it cannot be opened. Otherwise each
 * slice's messages become a batch with an id of its own. What an id stands for never changes, so an acknowledgement is true
 * however late it comes.
 */
final class Cutter<E> {
    private final Parts parts;
    private final Reach reach;
    private final OpenBatches<E> batches;
    private final Offers<E> offers;
    private final StockHost<E> host;

    Cutter(Singles singles, OpenBatches<E> batches, Offers<E> offers, StockHost<E> host) {
        this.host = host;
        parts = singles.parts;
        reach = singles.reach;
        this.batches = batches;
        this.offers = offers;
    }

    void take(Seat<E> seat, LogEntry<E> read, long slices, long nowMillis) {
        if (read.traits().form().isOneMessage()
                && reach.mayBeOver(read)
                && reach.overIn(read, only -> read.sliceHash(), only -> host.wholeHashOf(read))
                        .test(0)) {
            if (read.traits().form() == Traits.Form.LAST_CHUNK) {
                // Only its last chunk tells that a member has finished a message amid the chunks of another.
                seat.abandonMessageOf(read).forEach(parts::finish);
            }
            return;
        }
        Unfinished entry = offers.open(read);
        if (read.traits().form() == Traits.Form.BATCH
                && !reach.mayBeOver(read)
                && isAllFor(entry, reach.slicesOf(read), slices)) {
            offers.offer(seat, read, null, parts.add(entry, PartId.WHOLE, null, slices), nowMillis);
        } else {
            OpenBatch batch = batches.open(read, seat);
            Part whole = entry.part(PartId.WHOLE);
            if (batch == null) {
                takeUncut(seat, read, entry, slices, nowMillis);
            } else if (whole != null && whole.intact) {
                parts.cover(whole, slices & slicesIn(read, batch));
            } else {
                cut(seat, read, batch, entry, slices, 0, nowMillis);
            }
        }
        parts.settle(entry);
    }

    void takeOwed(Seat<E> seat, LogEntry<E> read, long flowing, long nowMillis) {
        Unfinished entry = offers.open(read);
        for (Part part : entry.parts()) {
            if (part.isOwedIn(flowing)) {
                takeAgain(seat, read, part, flowing, nowMillis);
            }
        }
        parts.settle(entry);
    }

    void takeDue(Seat<E> seat, LogEntry<E> read, int slice, long nowMillis) {
        Unfinished entry = offers.open(read);
        Part part = parts.addDue(entry, slice);
        if (part.hand() == null) {
            parts.route(part, Slices.bit(slice));
            offers.offer(seat, read, null, part, nowMillis);
        }
        parts.settle(entry);
    }

    private void takeAgain(Seat<E> seat, LogEntry<E> read, Part part, long flowing, long nowMillis) {
        boolean goesAsBefore = part.intact
                && read.traits().form() == Traits.Form.BATCH
                && !part.damaged
                && (part.slices() & ~flowing) == 0
                && (part.entry.isUntouched() || Offers.mayMask(seat, part));
        if (part.delayed || goesAsBefore) {
            offers.offer(seat, read, null, part, nowMillis);
            return;
        }
        OpenBatch batch = batches.open(read, seat);
        long own = part.covered() & flowing;
        if (batch == null && part.id != PartId.WHOLE) {
            // The broker's limit on a message's size has been lowered.
            parts.remove(part);
            takeUncut(seat, read, part.entry, part.slices(), nowMillis);
        } else if (batch == null) {
            bringHome(seat, read, part, part.slices() & flowing, nowMillis);
        } else if (part.id != PartId.WHOLE) {
            offers.offer(seat, read, batch, part, nowMillis);
        } else {
            parts.shrink(part, own);
            cut(seat, read, batch, part.entry, own, part.redeliveries, nowMillis);
        }
    }

    /** Whether nothing of an entry has gone to anyone, and all the slices that have messages in it are taking them now. */
    private static boolean isAllFor(Unfinished entry, long present, long taking) {
        return (present & ~taking) == 0 && !entry.hasParts() && entry.isUntouched();
    }

    // ---- Batches that are opened

    private long slicesIn(LogEntry<E> read, OpenBatch batch) {
        return batch.slicing().keyed() | (batch.slicing().hasKeyless() ? Slices.bit(reach.keylessSliceOf(read)) : 0);
    }

    private void cut(
            Seat<E> seat,
            LogEntry<E> read,
            OpenBatch batch,
            Unfinished entry,
            long slices,
            int redeliveries,
            long nowMillis) {
        Slicing slicing = batch.slicing();
        long present = slicesIn(read, batch);
        parts.onOpened(entry, present, slices);
        if (reach.mayBeOver(read)) {
            IntStream.range(0, slicing.size())
                    .filter(reach.overIn(read, slicing::hash, batch::wholeHash))
                    .forEach(entry::markDone);
        }
        List<Part> fresh = new ArrayList<>();
        if (isAllFor(entry, present, slices)) {
            fresh.add(parts.add(entry, PartId.WHOLE, null, present));
        } else {
            for (long rest = slices & slicing.keyed(); rest != 0; rest &= rest - 1) {
                add(entry, slicing, Slices.first(rest), Slices.first(rest), fresh);
            }
            if (slicing.hasKeyless() && Slices.has(slices, reach.keylessSliceOf(read))) {
                add(entry, slicing, PartId.KEYLESS, reach.keylessSliceOf(read), fresh);
            }
        }
        for (Part part : fresh) {
            part.redeliveries = redeliveries;
            offers.offer(seat, read, batch, part, nowMillis);
        }
    }

    /** A part is there already if its slice has gone back for keyless messages. */
    private void add(Unfinished entry, Slicing slicing, int id, int slice, List<Part> fresh) {
        Part earlier = entry.part(id);
        if (earlier == null) {
            fresh.add(parts.add(entry, id, slicing.indexesOf(id), Slices.bit(slice)));
        } else {
            parts.cover(earlier, Slices.bit(slice));
        }
    }

    // ---- Entries that are not

    /** Such an entry is one part, which holds back every slice that may have a message in it. */
    private void takeUncut(Seat<E> seat, LogEntry<E> read, Unfinished entry, long slices, long nowMillis) {
        Part earlier = entry.part(PartId.WHOLE);
        if (earlier == null) {
            bringHome(seat, read, parts.add(entry, PartId.WHOLE, null, slices), slices, nowMillis);
        } else {
            parts.cover(earlier, slices);
            if (earlier.waits() && Slices.has(slices, reach.homeOf(read))) {
                bringHome(seat, read, earlier, slices, nowMillis);
            }
        }
    }

    /** It goes to the owner of its outer key, as on stock, and in its turn there. Failing that, it goes to this consumer. */
    private void bringHome(Seat<E> seat, LogEntry<E> read, Part part, long slices, long nowMillis) {
        long home = Slices.bit(reach.homeOf(read));
        part.damaged =
                read.traits().form() == Traits.Form.BATCH || read.traits().form() == Traits.Form.UNREADABLE;
        if (parts.completeIfDone(part)) {
            return;
        } else if ((slices & home) != 0 || !(part.covers(home) || reach.willBringHome(read))) {
            parts.route(part, (slices & home) != 0 ? home : slices);
            offers.offer(seat, read, null, part, nowMillis);
        } else {
            parts.route(part, home);
            if (part.covers(home)) {
                parts.owe(part);
            }
        }
    }
}
