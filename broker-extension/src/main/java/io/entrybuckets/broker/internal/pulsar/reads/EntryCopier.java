package io.entrybuckets.broker.internal.pulsar.reads;

import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.entry.CopiedEntry;
import io.entrybuckets.proto.internal.reads.StoredEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedLedger;

/**
 * Brings one log's entries to the heap, within a read's account. It copies them on the thread that storage answers on,
 * so none waits for the event loop with a network buffer pinned.
 */
final class EntryCopier {
    /** What one call to storage should come to. */
    static final int FETCH_BYTES = 1 << 20;

    /** Of a call that comes to more than this after all, only the first entries are kept. */
    private static final int MAX_COPY_BYTES = 8 << 20;

    /** Storage tells a size only with the entry. This follows a large one at once, and forgets it slowly. */
    private volatile long likelyEntryBytes;

    EntryCopier(ManagedLedger log) {
        likelyEntryBytes = 1 + log.getTotalSize() / Math.max(1, log.getNumberOfEntries());
    }

    /** Has {@code storage} read some number of entries, {@code maxCount} at most. The account keeps their copies. */
    CompletableFuture<List<StoredEntry>> fetch(
            int maxCount, Account account, IntFunction<CompletableFuture<List<Entry>>> storage) {
        long each = likelyEntryBytes;
        int count = (int) Math.max(1, Math.min(maxCount, FETCH_BYTES / each));
        return CompletableFuture.completedFuture(count * each).thenCompose(onTheWay -> {
            account.take(onTheWay);
            return storage.apply(count)
                    .thenApply(entries -> copyAndRelease(entries, account))
                    .whenComplete((copies, failure) -> account.giveBack(onTheWay));
        });
    }

    private List<StoredEntry> copyAndRelease(List<Entry> entries, Account account) {
        try {
            long meanBytes = entries.stream().mapToLong(Entry::getLength).sum() / Math.max(1, entries.size());
            likelyEntryBytes = Math.max(1 + meanBytes, likelyEntryBytes * 7 / 8);
            int count = 0;
            long bytes = 0;
            while (count < entries.size() && bytes < MAX_COPY_BYTES) {
                bytes += entries.get(count++).getLength();
            }
            account.take(bytes);
            List<StoredEntry> copies = new ArrayList<>(count);
            for (Entry entry : entries.subList(0, count)) {
                copies.add(CopiedEntry.copyOf(Offsets.before(entry.getPosition()), entry.getDataBuffer()));
            }
            return copies;
        } finally {
            entries.forEach(Entry::release);
        }
    }
}
