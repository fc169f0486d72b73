package io.entrybuckets.broker.internal.lanes.singly;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Slicing;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.progress.DelayReport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The entries that ask for a later delivery. Their lanes pass them, and they hold back only the cursor's mark-delete position.
 *
 * <p>All that is stored is where the first and the last of them are. The next dispatcher looks through that span, where
 * every such entry that the cursor has not deleted is still to come.
 */
public final class Delays {
    /** Stands for the consumer of an entry that {@link Parts} has. */
    static final long IN_A_PART = StoredOwners.NOBODY;

    /** A lane that meets a further one waits there. */
    private static final int MAX_ENTRIES = 2_000_000;

    private static final int ENTRY_BYTES = 32;

    private final boolean asked;
    private final long wallClockAheadMillis;

    /** On the wall clock. An entry that a consumer has is due {@link Time#NEVER}. */
    private final Timetable table = new Timetable();

    /** Who has which entry. It may name one that has not been found again yet. */
    private final Map<Offset, Long> out = new HashMap<>();

    private final Map<Long, Integer> outByConsumer = new HashMap<>();

    /** What is still to be looked through. */
    private StoredParts.@Nullable Span unsearched;

    private boolean honoured;

    /** Unless it is {@code asked} to, a subscription honours delays only until it has none left. */
    public Delays(boolean asked, StoredParts stored, long wallClockAheadMillis) {
        this.asked = asked;
        honoured = asked || stored.honoursDelays();
        this.wallClockAheadMillis = wallClockAheadMillis;
        unsearched = stored.delayed();
    }

    // ---- Lanes pass them

    /**
     * Returns whether an entry is kept from the lane that has reached it.
     *
     * @param evenIfDue for a lane that acknowledges in a row, which the cursor would not hear of. A chunk is kept in any case, so
     *     that it shares the fate of the others
     */
    public boolean withholds(LogEntry<?> entry, boolean evenIfDue, long nowMillis) {
        long deliverAtMillis = entry.traits().deliverAtMillis();
        if (deliverAtMillis == 0 || !honoured) {
            return false;
        }
        boolean keepsItsPlace = deliverAtMillis == Traits.DELAY_IGNORED && !isUnsearched(entry.start());
        if ((evenIfDue && !keepsItsPlace)
                || entry.traits().form().isChunk()
                || nowMillis + wallClockAheadMillis < deliverAtMillis) {
            add(entry);
        }
        return has(entry.start());
    }

    /** The search has come to an entry that is not over. */
    public void onFound(LogEntry<?> entry) {
        if (entry.traits().deliverAtMillis() != 0) {
            add(entry);
            if (table.size() > MAX_ENTRIES && canSpareLast(entry.end())) {
                Offset last = table.last();
                table.remove(last);
                searchAlso(last, afterEntry(last));
            }
        }
    }

    /**
     * An entry that the search has yet to reach cannot be sent. Unless a consumer has it, it may leave its room to an earlier one,
     * and be found again.
     */
    private boolean canSpareLast(Offset searchedTo) {
        return !table.last().isBefore(searchedTo) && !out.containsKey(table.last());
    }

    private static Offset afterEntry(Offset entry) {
        return Offset.after(entry.ledger(), entry.entry());
    }

    private void add(LogEntry<?> entry) {
        if (!has(entry.start())) {
            table.put(
                    entry.start(),
                    entry.maySpread() ? Slicing.NO_KEY : entry.hash(),
                    out.containsKey(entry.start()) ? Time.NEVER : entry.traits().deliverAtMillis());
        }
    }

    public boolean lacksRoomFor(LogEntry<?> entry) {
        return entry.traits().deliverAtMillis() != 0 && lacksRoomAt(entry.start()) && !has(entry.start());
    }

    /** An entry before all the others has room in any case. They wait for it to be passed, so none of them would make room. */
    private boolean lacksRoomAt(Offset point) {
        return table.size() >= MAX_ENTRIES && table.first().isBefore(point);
    }

    public boolean has(Offset entry) {
        return table.hashOf(entry) >= 0;
    }

    /** Whether an entry is one of them, or may turn out to be. */
    public boolean mayHave(Offset entry) {
        return has(entry) || isUnsearched(entry);
    }

    // ---- They fall due

    /**
     * Returns the first due entries of some ranges before a point. None overtakes one that the search has yet to find.
     *
     * @param spread whether keyless ones count as of any ranges
     */
    public List<Offset> due(Ranges ranges, boolean spread, Offset before, int max, long nowMillis) {
        if (table.size() == 0) {
            return List.of();
        }
        return table.due(
                Slices.overlapping(ranges) | (spread ? Slices.bit(Slices.of(Slicing.NO_KEY)) : 0),
                hash -> (spread && hash == Slicing.NO_KEY) || ranges.contains(KeyHash.routed(hash)),
                unsearched == null ? before : before.min(unsearched.from()),
                max,
                nowMillis + wallClockAheadMillis);
    }

    /** A consumer has an entry. */
    public void take(Offset entry, long consumer) {
        setOut(entry, consumer);
        reschedule(entry, Time.NEVER);
    }

    /** An entry is due again at a time on the wall clock. */
    void putBack(Offset entry, long wallMillis) {
        setOut(entry, null);
        reschedule(entry, wallMillis);
    }

    /** A member asks to get an entry again after a while. It has no say over one that another has. */
    public void putBack(Offset entry, long member, long inMillis, long nowMillis) {
        if (out.getOrDefault(entry, member) == member) {
            putBack(entry, nowMillis + wallClockAheadMillis + inMillis);
        }
    }

    /** Makes due again the entries of members that a test names. It takes the member, and the entry's hash. */
    public void reclaim(BiPredicate<Long, Integer> lost) {
        for (Map.Entry<Offset, Long> taken : out.isEmpty()
                ? Set.<Map.Entry<Offset, Long>>of()
                : Map.copyOf(out).entrySet()) {
            int hash = table.hashOf(taken.getKey());
            boolean gone = hash < 0
                    ? !isUnsearched(taken.getKey())
                    : taken.getValue() != IN_A_PART && lost.test(taken.getValue(), KeyHash.routed(hash));
            if (gone) {
                putBack(taken.getKey(), 0);
            }
        }
    }

    /** A member begins a session with these entries in hand, and has dropped any others. */
    public void keepOnly(long member, List<Offset> held) {
        out.entrySet().stream()
                .filter(taken -> taken.getValue() == member)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(entry -> putBack(entry, 0));
        held.stream()
                .filter(entry -> mayHave(entry) && !out.containsKey(entry))
                .limit(DelayReport.MAX_HELD)
                .forEach(entry -> take(entry, member));
    }

    public boolean isWith(long member, Offset entry) {
        return Long.valueOf(member).equals(out.get(entry));
    }

    public int countWith(long member) {
        return outByConsumer.getOrDefault(member, 0);
    }

    /** Returns the hashes of the entries that a member has. */
    public IntStream hashesWith(long member) {
        return out.entrySet().stream()
                .filter(taken -> taken.getValue() == member)
                .mapToInt(taken -> table.hashOf(taken.getKey()))
                .filter(hash -> hash >= 0)
                .map(KeyHash::routed);
    }

    private void setOut(Offset entry, @Nullable Long consumer) {
        Long before = consumer == null ? out.remove(entry) : out.put(entry, consumer);
        if (before != null) {
            outByConsumer.computeIfPresent(before, (id, count) -> count == 1 ? null : count - 1);
        }
        if (consumer != null) {
            outByConsumer.merge(consumer, 1, Integer::sum);
        }
    }

    private void reschedule(Offset entry, long wallMillis) {
        int hash = table.hashOf(entry);
        if (hash >= 0) {
            table.put(entry, hash, wallMillis);
        }
    }

    // ---- They end

    void remove(Offset entry) {
        if (!isEmpty()) {
            setOut(entry, null);
            table.remove(entry);
        }
    }

    /** Forgets the entries of some ranges, and returns the first of them, or null. Their lanes must go back to that. */
    public @Nullable Offset giveUp(Ranges ranges) {
        List<Offset> entries = table.all(hash -> ranges.contains(KeyHash.routed(hash)));
        entries.forEach(this::remove);
        return entries.isEmpty() ? null : entries.get(0);
    }

    public void cutAt(Offset floor) {
        out.keySet().stream().filter(entry -> entry.isBefore(floor)).toList().forEach(entry -> setOut(entry, null));
        table.removeBefore(floor);
        onSearched(floor);
    }

    // ---- The search after a load

    public StoredParts.@Nullable Span unsearched() {
        return unsearched;
    }

    /** Whether something is still to be looked through, and there is room for what may be found. */
    public boolean canSearch() {
        return unsearched != null && (!lacksRoomAt(unsearched.from()) || canSpareLast(unsearched.from()));
    }

    /** Has the entries between two points looked through too. */
    public void searchAlso(Offset from, Offset to) {
        if (honoured && from.isBefore(to)) {
            unsearched = unsearched == null
                    ? new StoredParts.Span(from, to)
                    : new StoredParts.Span(from.min(unsearched.from()), to.max(unsearched.to()));
        }
    }

    /** No member can come any more whose progress has passed a delayed entry that is not known here. */
    public void onNoneUnseen() {
        honoured &= asked || !isEmpty();
    }

    boolean areHonoured() {
        return honoured;
    }

    private boolean isUnsearched(Offset entry) {
        return unsearched != null && !entry.isBefore(unsearched.from()) && entry.isBefore(unsearched.to());
    }

    /** Everything before a point has been looked at. */
    public void onSearched(Offset point) {
        if (unsearched != null) {
            unsearched = point.isBefore(unsearched.to())
                    ? new StoredParts.Span(unsearched.from().max(point), unsearched.to())
                    : null;
        }
    }

    // ---- Figures

    /** Returns the span that holds them all, or null if there are none. */
    StoredParts.@Nullable Span span() {
        if (table.size() == 0) {
            return unsearched;
        }
        Offset to = afterEntry(table.last());
        return unsearched == null
                ? new StoredParts.Span(table.first(), to)
                : new StoredParts.Span(table.first().min(unsearched.from()), to.max(unsearched.to()));
    }

    public boolean isEmpty() {
        return table.size() == 0 && unsearched == null;
    }

    /** Returns how many no consumer has. */
    public int waiting() {
        return Math.max(0, table.size() - out.size());
    }

    public long nextDueMillis(long nowMillis) {
        long wallMillis = table.nextDueMillis(nowMillis + wallClockAheadMillis);
        return wallMillis == Time.NEVER ? Time.NEVER : wallMillis - wallClockAheadMillis;
    }

    public long heldBytes() {
        return (long) ENTRY_BYTES * table.size();
    }
}
