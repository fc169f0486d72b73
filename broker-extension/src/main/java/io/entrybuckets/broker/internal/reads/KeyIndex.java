package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/**
 * The last entry of each key's hash. It keeps no keys, and so gives no answers: it only says where a scan need not look.
 * A collision, a full budget or an entry that it could not open makes the scan longer, and never wrong.
 */
final class KeyIndex {
    /** Beyond this, transactions go into the table unsettled, where an aborted one costs its keys a scan. */
    private static final int MAX_UNSETTLED_KEYS = 100_000;

    /** An entry whose transaction may still abort, and so must not displace its keys' earlier entries. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Unsettled(Offset entry, TransactionId transaction, long[] sortedHashes) {}

    private final Log log;
    private final ToLongFunction<String> hasher;
    private final HashTable table;

    /** In rising order. The table names a ledger by its place here, so that a position fits in one long. */
    private final List<Long> ledgers = new ArrayList<>();

    private final Deque<Unsettled> unsettled = new ArrayDeque<>();
    private int unsettledKeys;

    /** Covers the entries with a key that there was no room for. */
    private Span dropped = Span.NONE;

    /** Covers the entries whose keys are unknown. */
    private Span unopened = Span.NONE;

    /** The last entry that went into the table out of order. */
    private Offset lastLate = Offset.START;

    private Offset end = Offset.START;

    KeyIndex(Log log, IndexBudget budget, ToLongFunction<String> hasher) {
        this.log = log;
        this.hasher = hasher;
        table = new HashTable(budget);
    }

    /** It has seen every entry before this. */
    Offset end() {
        return end;
    }

    /** Takes the entries that follow its end. */
    void add(Log.Slice slice) {
        settle();
        for (StoredEntry entry : slice.entries()) {
            try {
                add(entry);
            } catch (RuntimeException corrupt) {
                unopened = unopened.cover(entry.span());
            }
        }
        end = end.max(slice.next());
    }

    /** Returns the spans that may hold a key's last message. They may overlap. */
    List<Span> spansOf(String key, Offset logEnd) {
        settle();
        long hash = hasher.applyAsLong(key);
        List<Span> spans = new ArrayList<>(List.of(new Span(end, logEnd), unopened));
        for (Unsettled open : unsettled) {
            if (Arrays.binarySearch(open.sortedHashes, hash) >= 0) {
                spans.add(Span.entryAt(open.entry));
            }
        }
        long position = table.get(hash);
        if (position == HashTable.ABSENT) {
            spans.add(dropped);
        } else {
            Offset last =
                    Offset.before(ledgers.get((int) (position >>> Integer.SIZE) - 1), position & Integer.MAX_VALUE);
            // A transaction's entry gets here late, perhaps with room that a later entry of its key did not find.
            spans.add(lastLate.isBefore(last) ? Span.NONE : dropped);
            spans.add(Span.entryAt(last));
            spans.add(new Span(Offset.START, last));
        }
        return spans;
    }

    void close() {
        table.clear();
    }

    private void add(StoredEntry entry) {
        Offset start = entry.start();
        if (entry.isMarker() || entry.isEarlyChunk()) {
            return;
        } else if (entry.hidesKeys()) {
            unopened = unopened.cover(entry.span());
            return;
        }
        if (ledgers.isEmpty() || ledgers.get(ledgers.size() - 1) != start.ledger()) {
            ledgers.add(start.ledger());
        }
        TransactionId transaction = entry.transaction();
        boolean settled = transaction == null || log.isSettled(start);
        if (transaction != null && !settled && unsettledKeys < MAX_UNSETTLED_KEYS) {
            LongStream.Builder hashes = LongStream.builder();
            entry.forEachKey(key -> hashes.add(hasher.applyAsLong(key)));
            unsettled.add(
                    new Unsettled(start, transaction, hashes.build().sorted().toArray()));
            unsettledKeys += unsettled.getLast().sortedHashes.length + 1;
        } else if (transaction == null || !settled || !log.isAborted(transaction, start)) {
            long position = pack(start);
            entry.forEachKey(key -> put(hasher.applyAsLong(key), position, start));
        }
    }

    private void settle() {
        while (!unsettled.isEmpty() && log.isSettled(unsettled.getFirst().entry)) {
            Unsettled ended = unsettled.removeFirst();
            unsettledKeys -= ended.sortedHashes.length + 1;
            if (!log.isAborted(ended.transaction, ended.entry)) {
                long position = pack(ended.entry);
                lastLate = ended.entry;
                for (long hash : ended.sortedHashes) {
                    put(hash, position, ended.entry);
                }
            }
        }
    }

    private void put(long hash, long position, Offset entry) {
        if (!table.put(hash, position)) {
            dropped = dropped.cover(Span.entryAt(entry));
        }
    }

    private long pack(Offset entry) {
        return (Collections.binarySearch(ledgers, entry.ledger()) + 1L) << Integer.SIZE
                | Math.toIntExact(entry.entry());
    }
}
