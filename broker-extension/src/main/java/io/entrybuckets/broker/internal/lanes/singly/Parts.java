package io.entrybuckets.broker.internal.lanes.singly;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.stored.Bequest;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slices;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The parts that stock consumers have been sent and have not acknowledged. With the {@link Reach} of a slice, they say exactly
 * which of its messages are done. A message that no consumer has had room for is in no part, and costs nothing.
 */
public final class Parts {
    /** No slice reads on while there are so many. */
    private static final int MAX_PARTS = 300_000;

    /** About the heap that a part takes with its entry, beside its indexes. */
    private static final int PART_BYTES = 180;

    /** Acknowledgements beyond the holes that fit in this are not stored, unless they finish an entry. */
    private static final int MAX_STORED_BYTES = 2 << 20;

    private final Reach reach;
    private final Delays delays;
    private final EntryMap<Unfinished> entries = new EntryMap<>();

    /** By slice, the entries with a part that is owed there. */
    private final Map<Integer, NavigableSet<Offset>> owed = new HashMap<>();

    private long owedSlices;

    /** By slice, the last entry of which anything is acknowledged. */
    private final SliceOffsets lastAcknowledged;

    private final Set<Unfinished> inTransactions = new LinkedHashSet<>();

    /** Entries that are wholly done, and that the cursor has yet to delete. */
    private EntryMap<Boolean> finished = new EntryMap<>();

    private int size;
    private long indexes;
    private volatile int unacknowledged;

    /** What a hole that was loaded counts as, until its entry has been read. */
    private final double messagesPerHole;

    public Parts(StoredParts stored, Reach reach, Delays delays) {
        this.reach = reach;
        this.delays = delays;
        lastAcknowledged = new SliceOffsets(reach::next);
        messagesPerHole = stored.messagesPerHole();
        for (StoredParts.Hole hole : stored.holes()) {
            long slices = hole.slices() & ~reach.before(hole.slices(), hole.entry());
            if (slices != 0 && find(hole.entry()) == null) {
                Unfinished entry = findOrAdd(hole.entry());
                hole.done().stream().forEach(entry::markDone);
                owe(add(entry, PartId.WHOLE, null, slices));
            }
        }
    }

    // ---- Parts are made and sent

    public @Nullable Unfinished find(Offset entry) {
        return entries.get(entry);
    }

    private Unfinished findOrAdd(Offset start) {
        Unfinished entry = entries.get(start);
        if (entry == null) {
            entry = new Unfinished(start);
            entries.put(start, entry);
        }
        return entry;
    }

    public Stream<Part> all() {
        return entries.values().flatMap(entry -> entry.parts().stream());
    }

    /** Returns an entry to add parts to. {@link #settle} must follow. */
    public Unfinished open(LogEntry<?> read) {
        Unfinished entry = findOrAdd(read.start());
        entry.size = Math.min(read.messages(), PartId.MAX_MESSAGES);
        entry.leadsChunks = read.traits().form() == Traits.Form.CHUNK;
        return entry;
    }

    /** Notes which slices have messages in an entry, and which of them are taking theirs now. */
    public void onOpened(Unfinished entry, long present, long taking) {
        entry.unseen = reach.before(present & ~taking, entry.start);
    }

    /** Forgets an entry that has no part left. It is finished if no slice has yet to reach it. */
    public void settle(Unfinished entry) {
        if (!entry.hasParts() && entry.equals(find(entry.start))) {
            forget(entry);
            if (entry.unseen == 0) {
                finish(entry.start);
            }
        }
    }

    private void forget(Unfinished entry) {
        entries.remove(entry.start);
        // Even an empty set would work out the entry's identity hash, which is slow the first time.
        if (!inTransactions.isEmpty()) {
            inTransactions.remove(entry);
        }
    }

    /** Returns a new part, which waits. */
    public Part add(Unfinished entry, int id, int @Nullable [] messages, long slices) {
        Part part = new Part(entry, id, messages);
        part.slices = slices;
        part.covers = slices;
        entry.add(part);
        size++;
        indexes += messages == null ? 0 : messages.length;
        return part;
    }

    /** Returns a part for an entry whose delay has run out. */
    public Part addDue(Unfinished entry, int slice) {
        delays.take(entry.start, Delays.IN_A_PART);
        Part part = entry.part(PartId.WHOLE);
        if (part == null) {
            part = add(entry, PartId.WHOLE, null, Slices.bit(slice));
            part.covers = 0;
        }
        part.delayed = true;
        return part;
    }

    /** Has a part hold back the watermarks of some more slices. */
    public void cover(Part part, long slices) {
        part.covers |= slices;
    }

    /** Has a part wait, as one for the owner of these slices. */
    public void route(Part part, long slices) {
        putAside(part);
        part.slices = slices;
    }

    /** Takes some slices from a part that is not in a hand. Their messages must go into other parts. */
    public void shrink(Part part, long slices) {
        boolean wasOwed = part.owed;
        part.covers &= ~slices;
        route(part, part.covers);
        part.intact = false;
        if (part.slices == 0) {
            remove(part);
        } else if (wasOwed) {
            owe(part);
        }
    }

    /** Replaces a part by one for each of its messages that is not done, and returns the new ones. They wait. */
    public List<Part> explode(Part part) {
        remove(part);
        List<Part> singles = new ArrayList<>();
        for (int index : requireNonNull(part.indexes)) {
            Part earlier = part.entry.part(PartId.ofMessage(index));
            if (earlier != null) {
                cover(earlier, part.covers);
            } else if (!part.entry.isDone(index)) {
                Part single = add(part.entry, PartId.ofMessage(index), new int[] {index}, part.slices);
                single.covers = part.covers;
                single.redeliveries = part.redeliveries;
                singles.add(single);
            }
        }
        return singles;
    }

    public void hand(Part part, Hand hand, long nowMillis) {
        putAside(part);
        part.hand = hand;
        part.lastHand = hand;
        part.serial = hand.nextSerial(nowMillis);
        part.sentAtMillis = nowMillis;
        part.intact = part.id == PartId.WHOLE;
        hand.countPart(part.slices, 1);
        recount(part);
    }

    /** Has a part be sent again, to whoever owns its slices then. Nothing comes of this for one that has gone. */
    public void owe(Part part) {
        if (part.equals(part.entry.part(part.id))) {
            putAside(part);
            part.owed = true;
            owedSlices |= part.slices;
            Slices.stream(part.slices)
                    .forEach(slice -> owed.computeIfAbsent(slice, first -> new TreeSet<>())
                            .add(part.entry.start));
        }
    }

    /** Has a part wait: it leaves its hand, or is no longer owed. */
    public void putAside(Part part) {
        Hand hand = part.hand;
        if (hand != null) {
            count(part, hand, 0);
            hand.countPart(part.slices, -1);
            part.hand = null;
        } else if (part.owed) {
            part.owed = false;
            Slices.stream(part.slices).forEach(slice -> forgetOwed(part.entry, slice));
        }
    }

    private void forgetOwed(Unfinished entry, int slice) {
        NavigableSet<Offset> ofSlice = requireNonNull(owed.get(slice));
        if (!entry.owesIn(slice) && ofSlice.remove(entry.start) && ofSlice.isEmpty()) {
            owed.remove(slice);
            owedSlices &= ~Slices.bit(slice);
        }
    }

    public void remove(Part part) {
        putAside(part);
        part.entry.remove(part);
        size--;
        indexes -= part.indexes == null ? 0 : part.indexes.length;
    }

    /** Returns the first entries with a part that is owed in some slices, in order. */
    public List<Offset> owedIn(long slices, int max) {
        return (owedSlices & slices) == 0
                ? List.of()
                : Slices.stream(owedSlices & slices)
                        .boxed()
                        .flatMap(slice ->
                                requireNonNull(owed.get(slice)).stream().limit(max))
                        .distinct()
                        .sorted()
                        .limit(max)
                        .toList();
    }

    /** Returns the slices with a part that is owed, though something in or after it is acknowledged. */
    public long slicesWithHoles() {
        return Slices.stream(owedSlices)
                .filter(slice -> !lastAcknowledged
                        .get(slice)
                        .isBefore(requireNonNull(owed.get(slice)).first()))
                .mapToLong(Slices::bit)
                .sum();
    }

    /** Returns the slices that an entry which is not opened holds back, beside that of the consumer which gets it. */
    public long slicesOfUncut() {
        return entries.values()
                .map(entry -> entry.part(PartId.WHOLE))
                .mapToLong(part -> part == null || part.covers == part.slices ? 0 : part.covers)
                .reduce(0, (one, other) -> one | other);
    }

    /** Returns the parts in a hand, by position. */
    public Stream<Part> in(Hand hand) {
        return all().filter(part -> hand.equals(part.hand)).limit(hand.parts());
    }

    // ---- Acknowledgements

    /**
     * Takes an acknowledgement from any consumer. One for a part that is not here changes nothing: that has been acknowledged,
     * or will be sent.
     *
     * @param acknowledged tests a message's place in the part, or is null for all of them
     */
    public void acknowledge(PartId id, @Nullable IntPredicate acknowledged, long nowMillis) {
        Unfinished entry = entries.get(id.entryStart());
        Part part = entry == null ? null : entry.part(id.part());
        if (part != null && part.hand != null) {
            part.hand.onAcknowledged(part, nowMillis);
        }
        if (id.part() == PartId.WHOLE && acknowledged == null) {
            finish(id.entryStart());
        } else if (part != null && acknowledged == null && !part.entry.fineGrained) {
            complete(part);
            settle(part.entry);
        } else if (entry != null && id.part() == PartId.WHOLE) {
            IntStream.range(0, entry.size).filter(acknowledged).forEach(entry::markDone);
            review(entry, entry.parts());
        } else if (part != null) {
            IntStream.range(0, part.size())
                    .filter(n -> acknowledged == null || acknowledged.test(n))
                    .map(part::indexOf)
                    .forEach(part.entry::markDone);
            review(part.entry, List.of(part));
        }
    }

    /** An operator skips one message. Returns false if its entry has no part. */
    public boolean skip(Offset message) {
        Unfinished entry = entries.get(message.entryStart());
        if (entry != null) {
            entry.markDone(message.index());
            review(entry, entry.parts());
        }
        return entry != null;
    }

    private void review(Unfinished entry, List<Part> changed) {
        for (Part part : changed) {
            onAcknowledgedIn(part);
            if (!completeIfDone(part)) {
                recount(part);
            }
        }
        settle(entry);
    }

    /** Returns whether all of a part's messages are acknowledged, and removes it then. */
    public boolean completeIfDone(Part part) {
        boolean done = part.firstUndone() < 0;
        if (done) {
            complete(part);
        }
        return done;
    }

    /** All of a part's messages are over. */
    public void complete(Part part) {
        onAcknowledgedIn(part);
        if (part.id == PartId.WHOLE) {
            part.entry.unseen = 0;
        } else if (part.entry.fineGrained) {
            IntStream.range(0, part.size()).map(part::indexOf).forEach(part.entry::markDone);
        }
        remove(part);
    }

    private void onAcknowledgedIn(Part part) {
        for (long rest = part.covers; rest != 0; rest &= rest - 1) {
            int slice = Slices.first(rest);
            lastAcknowledged.set(slice, lastAcknowledged.get(slice).max(part.entry.start));
        }
    }

    private void recount(Part part) {
        if (part.hand != null) {
            count(part, part.hand, part.damaged ? 1 : part.openMessages());
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
    private void count(Part part, Hand hand, int messages) {
        hand.countMessages(messages - part.counted);
        unacknowledged += messages - part.counted;
        part.counted = messages;
    }

    /** All of an entry is over. */
    public void finish(Offset start) {
        drop(start);
        finished.put(start, true);
    }

    /** The cursor has passed or deleted an entry. */
    public void drop(Offset start) {
        Unfinished entry = find(start);
        if (entry != null) {
            entry.parts().forEach(this::complete);
            forget(entry);
        }
        delays.remove(start);
    }

    public boolean isFinished(Offset entry) {
        return finished.get(entry) != null;
    }

    /** Forgets the entries that have been finished since the last call, and returns those from a point on. */
    public List<Offset> takeFinished(Offset from) {
        List<Offset> taken = finished.entriesFrom(from).toList();
        finished = new EntryMap<>();
        return taken;
    }

    public void cutAt(Offset floor) {
        entries.entriesFrom(Offset.START)
                .takeWhile(start -> start.isBefore(floor))
                .toList()
                .forEach(this::drop);
        reach.pass(Slices.ALL, floor);
    }

    // ---- What Pulsar knows of single messages

    /** Takes the messages of an entry that the cursor has deleted, and those that an open transaction has acknowledged. */
    public void learn(Unfinished entry, BitSet deleted, BitSet pending) {
        BitSet aborted = entry.inTransaction();
        aborted.andNot(pending);
        deleted.stream().forEach(entry::markDone);
        setInTransaction(entry, pending);
        for (Part part : entry.parts()) {
            if (!completeIfDone(part)) {
                recount(part);
                if (aborted.stream().anyMatch(index -> part.has(index) && entry.isOpen(index))) {
                    part.redeliveries++;
                    owe(part);
                }
            }
        }
    }

    /** A transaction has acknowledged some messages. Should it have ended since, the next {@link #learn} tells how. */
    public void enlist(Unfinished entry, BitSet acknowledged) {
        BitSet all = entry.inTransaction();
        all.or(acknowledged);
        setInTransaction(entry, all);
    }

    private void setInTransaction(Unfinished entry, BitSet pending) {
        entry.setInTransaction(pending);
        if (pending.isEmpty()) {
            inTransactions.remove(entry);
        } else {
            inTransactions.add(entry);
            // So that it is a hole in a bequest, at which members wait for the outcome.
            entry.parts().stream()
                    .filter(part -> pending.stream().anyMatch(part::has))
                    .forEach(this::onAcknowledgedIn);
        }
    }

    /** Returns a copy. */
    public List<Unfinished> inTransactions() {
        return List.copyOf(inTransactions);
    }

    // ---- Members come and go

    /** Takes the slices in which members have a lane. Those have no parts from now on. */
    public void leaveToMembers(long slices) {
        long fresh = reach.setOfMembers(slices);
        for (Unfinished entry :
                fresh == 0 ? List.<Unfinished>of() : entries.values().toList()) {
            entry.unseen |= fresh;
            entry.parts().forEach(part -> withdraw(part, fresh));
            settle(entry);
        }
    }

    private void withdraw(Part part, long slices) {
        if (part.delayed && (part.slices & slices) != 0) {
            remove(part);
            delays.putBack(part.entry.start, 0);
        } else if (part.delayed) {
            return;
        } else if ((part.covers & ~slices) == 0) {
            remove(part);
        } else if (part.hand == null) {
            part.intact &= !part.covers(slices);
            part.covers &= ~slices;
            reconsider(part);
        } else {
            part.covers &= ~slices;
        }
    }

    /** From now on, all keyless messages are slice 0's. */
    public void endSpreading() {
        reach.endSpreading(false);
        all().filter(part -> part.hand == null && !part.delayed).forEach(this::reconsider);
    }

    /** The slice that a part waits for may no longer come. */
    private void reconsider(Part part) {
        route(part, part.covers);
        owe(part);
    }

    // ---- What the watermarks and the record need

    /** Returns, by slice, the first message that is not done, or {@link Mark#START} where only the watermarks count. */
    public Mark[] marks() {
        Mark[] marks = new Mark[Slices.COUNT];
        Arrays.setAll(marks, slice -> Mark.at(reach.next(slice)));
        long open = Slices.ALL;
        for (Iterator<Unfinished> rest = entries.values().iterator(); open != 0 && rest.hasNext(); ) {
            Unfinished entry = rest.next();
            long found = 0;
            for (Part part : entry.parts()) {
                if (part.covers(open)) {
                    Offset first =
                            new Offset(entry.start.ledger(), entry.start.entry(), Math.max(0, part.firstUndone()));
                    Slices.stream(part.covers & open)
                            .forEach(slice -> marks[slice] = marks[slice].min(
                                    new Mark(first, entry.leadsChunks ? first.max(marks[slice].passed()) : first)));
                    found |= entry.leadsChunks ? 0 : part.covers;
                }
            }
            open &= ~found;
        }
        return marks;
    }

    public StoredParts stored(List<Bequest> bequests) {
        return stored(Slices.ALL, MAX_STORED_BYTES, bequests);
    }

    /** Returns what is acknowledged in some slices. {@code doneTo} gives how far the watermarks alone take each. */
    public Bequest bequest(long slices, IntFunction<Offset> doneTo) {
        StoredParts stored = stored(slices, Inheritance.MAX_BYTES, List.of());
        List<Offset> next = IntStream.range(0, Slices.COUNT)
                .mapToObj(slice -> doneTo.apply(slice)
                        .max(
                                stored.next().isEmpty()
                                        ? Offset.START
                                        : stored.next().get(slice)))
                .toList();
        return new Bequest(next, stored.holes(), reach.spread());
    }

    /** Parts that nothing acknowledged follows are no holes: their slice is stored as not having reached them. */
    private StoredParts stored(long within, int maxBytes, List<Bequest> bequests) {
        Offset[] next = new Offset[Slices.COUNT];
        Arrays.setAll(next, slice -> Slices.has(within, slice) ? reach.trusted(slice) : Offset.START);
        List<StoredParts.Hole> holes = new ArrayList<>();
        long open = within;
        int bytes = 0;
        double holeMessages = 0;
        for (Iterator<Unfinished> rest = entries.values().iterator(); open != 0 && rest.hasNext(); ) {
            Unfinished entry = rest.next();
            long slices =
                    open & entry.parts().stream().mapToLong(part -> part.covers).reduce(0, (one, other) -> one | other);
            for (long each = slices; each != 0; each &= each - 1) {
                int slice = Slices.first(each);
                if (bytes >= maxBytes
                        || lastAcknowledged.get(slice).isBefore(entry.start)
                        || !entry.start.isBefore(next[slice])) {
                    next[slice] = next[slice].min(entry.start);
                    open &= ~Slices.bit(slice);
                }
            }
            if ((slices & open) != 0) {
                holes.add(new StoredParts.Hole(entry.start, slices & open, entry.done()));
                bytes += holes.get(holes.size() - 1).sizeBytes();
                holeMessages += openMessagesIn(entry, slices & open);
            }
        }
        boolean any = Stream.of(next).anyMatch(point -> !point.equals(Offset.START));
        return new StoredParts(
                any ? List.of(next) : List.of(),
                holes,
                Math.round(holeMessages),
                reach.spreadFrom(),
                reach.spreadTo(),
                delays.span(),
                delays.areHonoured(),
                bequests);
    }

    /** Returns how many messages of a part are open, or about how many if its entry has yet to be read. */
    public double openMessagesOf(Part part) {
        return part.entry.size == 0 ? messagesPerHole : part.openMessages();
    }

    /** The messages of a part are taken to lie evenly in its slices. */
    private double openMessagesIn(Unfinished entry, long slices) {
        return entry.parts().stream()
                .filter(part -> part.covers(slices))
                .mapToDouble(
                        part -> openMessagesOf(part) * Long.bitCount(part.covers & slices) / Long.bitCount(part.covers))
                .sum();
    }

    public boolean isFull() {
        return size >= MAX_PARTS;
    }

    /** In messages. For any thread. */
    public int unacknowledged() {
        return unacknowledged;
    }

    public long heldBytes() {
        return (long) PART_BYTES * size + Integer.BYTES * indexes + entries.heldBytes() + finished.heldBytes();
    }
}
