package io.entrybuckets.broker.internal.pulsar.reads;

import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LedgerReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.reads.Log;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.reads.Span;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;

/** Copies entries out of a log, one read after another, through a non-durable cursor. Owned by the event loop. */
final class RangeReader {
    private static final int MAX_READ_ENTRIES = 500;

    private final ManagedLedger ledger;
    private final EntryCopier copier;
    private final EventLoop loop;
    private final LedgerReader reader;
    private CompletableFuture<?> lastRead = CompletableFuture.completedFuture(null);

    /** The broker's cache keeps new entries for one that is {@code following} the log. */
    RangeReader(ManagedLedger ledger, EntryCopier copier, EventLoop loop, boolean following) {
        this.copier = copier;
        this.ledger = ledger;
        this.loop = loop;
        reader = new LedgerReader(ledger, "entry-buckets-reads-", following);
    }

    /** Reads the first entries of a span, once the reads before it are over. */
    CompletableFuture<Log.Slice> read(Span span, Account account) {
        CompletableFuture<Log.Slice> read =
                lastRead.handle((done, failure) -> span).thenCompose(next -> readNow(next, account));
        // It must not keep the entries.
        lastRead = read.thenRun(() -> {});
        return read;
    }

    /** A later read opens another cursor. */
    void close() {
        reader.close();
    }

    private CompletableFuture<Log.Slice> readNow(Span span, Account account) {
        Position first = Offsets.firstFrom(ledger, span.from());
        if (!Offsets.before(first).isBefore(span.to())) {
            return CompletableFuture.supplyAsync(() -> new Log.Slice(List.of(), span.to()), loop);
        }
        Position last = Offsets.lastBefore(span.to());
        int most = first.getLedgerId() == last.getLedgerId()
                ? (int) Math.min(MAX_READ_ENTRIES, last.getEntryId() - first.getEntryId() + 1)
                : MAX_READ_ENTRIES;
        CompletableFuture<List<StoredEntry>> fetched = copier.fetch(
                most, account, count -> reader.read(first, last, count, EntryCopier.FETCH_BYTES, /* wait= */ false));
        return loop.receive(fetched).thenApply(read -> {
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
}
