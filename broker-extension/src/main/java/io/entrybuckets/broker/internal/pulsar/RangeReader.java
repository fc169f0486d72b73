package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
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
    private static final int MAX_READ_BYTES = 1 << 20;

    private final ManagedLedger ledger;
    private final EventLoop loop;
    private final boolean following;
    private @Nullable ManagedCursor cursor;
    private CompletableFuture<?> lastRead = CompletableFuture.completedFuture(null);

    /** The broker's cache keeps new entries for one that is {@code following} the log. */
    RangeReader(ManagedLedger ledger, EventLoop loop, boolean following) {
        this.ledger = ledger;
        this.loop = loop;
        this.following = following;
    }

    static List<StoredEntry> copyAndRelease(List<Entry> entries) {
        try {
            return entries.stream()
                    .map(entry -> StoredEntry.copyOf(Offsets.before(entry.getPosition()), entry.getDataBuffer()))
                    .toList();
        } finally {
            entries.forEach(Entry::release);
        }
    }

    /** Reads the first entries of a span, once the reads before it are over. */
    CompletableFuture<Log.Slice> read(Span span) {
        CompletableFuture<Log.Slice> read =
                lastRead.handle((done, failure) -> span).thenCompose(this::readNow);
        // It must not keep the entries.
        lastRead = read.thenRun(() -> {});
        return read;
    }

    /** This needs no cursor, and so waits for no other read. */
    CompletableFuture<StoredEntry> readOne(Position position) {
        Callback callback = new Callback();
        ledger.asyncReadEntry(position, callback, null);
        return callback.entries.thenApply(entries -> entries.get(0));
    }

    /** A later read opens another cursor. */
    void close() {
        if (cursor != null) {
            ledger.asyncDeleteCursor(cursor.getName(), new LogReader.IgnoreOutcome(), null);
            cursor = null;
        }
    }

    private CompletableFuture<Log.Slice> readNow(Span span) {
        Position first = ledger.getNextValidPosition(Offsets.lastBefore(span.from()));
        if (!Offsets.before(first).isBefore(span.to())) {
            return CompletableFuture.supplyAsync(() -> new Log.Slice(List.of(), span.to()), loop);
        }
        Callback callback = new Callback();
        try {
            ManagedCursor open = open();
            open.seek(first, true);
            open.asyncReadEntries(MAX_READ_ENTRIES, MAX_READ_BYTES, callback, null, Offsets.lastBefore(span.to()));
        } catch (ManagedLedgerException e) {
            callback.readEntriesFailed(e, this);
        }
        return callback.entries.thenApply(read -> {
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

    private ManagedCursor open() throws ManagedLedgerException {
        if (cursor == null) {
            cursor = ledger.newNonDurableCursor(PositionFactory.EARLIEST, "entry-buckets-reads-" + UUID.randomUUID());
            if (!following) {
                cursor.setAlwaysInactive();
            }
        }
        return cursor;
    }

    private final class Callback implements AsyncCallbacks.ReadEntriesCallback, AsyncCallbacks.ReadEntryCallback {
        final CompletableFuture<List<StoredEntry>> entries = new CompletableFuture<>();

        @Override
        public void readEntriesComplete(List<Entry> read, Object context) {
            loop.execute(() -> entries.complete(copyAndRelease(read)), () -> read.forEach(Entry::release));
        }

        @Override
        public void readEntriesFailed(ManagedLedgerException error, Object context) {
            loop.execute(() -> entries.completeExceptionally(error));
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
