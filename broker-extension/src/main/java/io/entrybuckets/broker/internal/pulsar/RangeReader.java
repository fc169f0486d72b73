package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.jspecify.annotations.Nullable;

/** Copies entries out of a log, one read after another, through a non-durable cursor. Owned by the event loop. */
final class RangeReader {
    private static final int MAX_READ_ENTRIES = 500;

    private final ManagedLedger ledger;
    private final EntryCopier copier;
    private final EventLoop loop;
    private final boolean following;
    private @Nullable ManagedCursor cursor;
    private CompletableFuture<?> lastRead = CompletableFuture.completedFuture(null);

    /** The broker's cache keeps new entries for one that is {@code following} the log. */
    RangeReader(ManagedLedger ledger, EntryCopier copier, EventLoop loop, boolean following) {
        this.copier = copier;
        this.ledger = ledger;
        this.loop = loop;
        this.following = following;
    }

    /** Reads the first entries of a span, once the reads before it are over. */
    CompletableFuture<Log.Slice> read(Span span, Account account) {
        CompletableFuture<Log.Slice> read =
                lastRead.handle((done, failure) -> span).thenCompose(next -> readNow(next, account));
        // It must not keep the entries.
        lastRead = read.thenRun(() -> {});
        return read;
    }

    /** This needs no cursor, and so waits for no other read. */
    CompletableFuture<List<StoredEntry>> readOne(Position position, Account account) {
        return fetch(1, account, (count, callback) -> ledger.asyncReadEntry(position, callback, null));
    }

    /** A later read opens another cursor. */
    void close() {
        if (cursor != null) {
            ledger.asyncDeleteCursor(cursor.getName(), new LogReader.IgnoreOutcome(), null);
            cursor = null;
        }
    }

    private CompletableFuture<Log.Slice> readNow(Span span, Account account) {
        Position first = ledger.getNextValidPosition(Offsets.lastBefore(span.from()));
        if (!Offsets.before(first).isBefore(span.to())) {
            return CompletableFuture.supplyAsync(() -> new Log.Slice(List.of(), span.to()), loop);
        }
        Position last = Offsets.lastBefore(span.to());
        int most = first.getLedgerId() == last.getLedgerId()
                ? (int) Math.min(MAX_READ_ENTRIES, last.getEntryId() - first.getEntryId() + 1)
                : MAX_READ_ENTRIES;
        CompletableFuture<List<StoredEntry>> fetched = fetch(most, account, (count, callback) -> {
            try {
                ManagedCursor open = open();
                open.seek(first, true);
                open.asyncReadEntries(count, EntryCopier.FETCH_BYTES, callback, null, last);
            } catch (ManagedLedgerException e) {
                callback.readEntriesFailed(e, this);
            }
        });
        return fetched.thenApply(read -> {
            List<StoredEntry> entries = read.stream()
                    .filter(entry -> entry.start().isBefore(span.to()))
                    .toList();
            // Retention may have moved the cursor meanwhile, and a gap must not pass for the absence of a key.
            if (entries.isEmpty() || !entries.get(0).start().equals(Offsets.before(first))) {
                throw new IllegalStateException("entry " + first + " has gone during the read");
            }
            return new Log.Slice(entries, entries.get(entries.size() - 1).span().to());
        });
    }

    private CompletableFuture<List<StoredEntry>> fetch(int most, Account account, BiConsumer<Integer, Callback> read) {
        return StoredLog.onLoop(loop, copier.fetch(most, account, count -> {
            Callback callback = new Callback();
            read.accept(count, callback);
            return callback.entries;
        }));
    }

    private ManagedCursor open() throws ManagedLedgerException {
        if (cursor == null) {
            cursor = ledger.newNonDurableCursor(PositionFactory.EARLIEST, "entry-buckets-reads-" + UUID.randomUUID());
            if (!following) {
                cursor.setAlwaysInactive();
            }
        }
        return cursor;
    }

    private static final class Callback
            implements AsyncCallbacks.ReadEntriesCallback, AsyncCallbacks.ReadEntryCallback {
        final CompletableFuture<List<Entry>> entries = new CompletableFuture<>();

        @Override
        public void readEntriesComplete(List<Entry> read, Object context) {
            entries.complete(read);
        }

        @Override
        public void readEntriesFailed(ManagedLedgerException error, Object context) {
            entries.completeExceptionally(error);
        }

        @Override
        public void readEntryComplete(Entry entry, Object context) {
            readEntriesComplete(List.of(entry), context);
        }

        @Override
        public void readEntryFailed(ManagedLedgerException error, Object context) {
            readEntriesFailed(error, context);
        }
    }
}
