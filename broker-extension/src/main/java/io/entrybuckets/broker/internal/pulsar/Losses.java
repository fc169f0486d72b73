package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Identity;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerConfig;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.pulsar.metadata.api.Stat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows whether a log may have dropped an entry. For any thread.
 *
 * <p>Pulsar keeps no trace of the ledgers that it removes, and removes empty ones too. So a segment notes the ledger of
 * its first entry, from its first load on, since it may be enabled at any time. A partition notes nothing, because its
 * properties are its users'. A log without a note is judged by what Pulsar does keep.
 */
final class Losses {
    private static final Logger LOG = LoggerFactory.getLogger(Losses.class);

    /** A property of the managed ledger: the id of a ledger, or one of the next two. */
    private static final String NOTE = Identity.PREFIX + "first-ledger.v1";

    private static final long UNWRITTEN = Long.MAX_VALUE;
    private static final long UNKNOWN = -1;
    private static final long NO_NOTE = -2;

    /** A list that last changed this soon after it was made is still that of the first load. */
    private static final int FIRST_LOAD_MILLIS = 5_000;

    private final ManagedLedger log;
    private final boolean keepsNote;
    private final long firstAtLoad;
    private volatile long firstWritten = UNWRITTEN;

    /** The first ledger that had an entry before this load. Guarded by this. */
    private @Nullable CompletableFuture<Long> firstEarlier;

    Losses(ManagedLedger log, boolean keepsNote) {
        this.log = log;
        this.keepsNote = keepsNote;
        firstAtLoad = log.getNumberOfEntries() == 0 ? UNWRITTEN : firstKept();
        long noted = noted();
        // Entries that the note does not know of were written just before a crash, or by a broker without the NAR.
        if (noted != NO_NOTE && (noted != UNWRITTEN || firstAtLoad == UNWRITTEN)) {
            firstEarlier = CompletableFuture.completedFuture(noted);
        } else {
            note();
        }
    }

    /** On the thread that confirms writes, for each of them. */
    void onWritten(Position entry) {
        if (firstWritten == UNWRITTEN) {
            firstWritten = entry.getLedgerId();
            note();
        }
    }

    /** It may have to ask the metadata store, once. */
    CompletableFuture<Boolean> mayHaveDropped() {
        return firstEver().thenApply(first -> first < firstKept());
    }

    private long firstKept() {
        NavigableMap<Long, ?> ledgers = log.getLedgersInfo();
        Long first = ledgers.ceilingKey(0L);
        return first == null ? UNWRITTEN : first;
    }

    private synchronized CompletableFuture<Long> firstEver() {
        if (firstEarlier == null || firstEarlier.isCompletedExceptionally()) {
            firstEarlier = CompletableFuture.completedFuture(log)
                    .thenCompose(LedgerList::read)
                    .thenApply(list -> hasEveryLedger(list) || retentionKeepsAll(list) ? firstAtLoad : UNKNOWN);
        }
        return firstEarlier.thenApply(earlier -> Math.min(earlier, firstWritten));
    }

    /** Each change of the list raises its version, and adds one ledger at most. */
    private boolean hasEveryLedger(LedgerList list) {
        Stat node = list.stat();
        return node.getVersion() <= list.ledgers() + (list.terminated() ? 1 : 0)
                // Oxia's versions do not count one node's changes.
                || (firstAtLoad == UNWRITTEN
                        && list.ledgers() == 1
                        && node.getModificationTimestamp() - node.getCreationTimestamp() < FIRST_LOAD_MILLIS);
    }

    /** Trimming by size leaves at least the limit. */
    private boolean retentionKeepsAll(LedgerList list) {
        ManagedLedgerConfig policy = log.getConfig();
        long ageMillis = System.currentTimeMillis() - list.stat().getCreationTimestamp();
        return (policy.getRetentionTimeMillis() < 0 || ageMillis < policy.getRetentionTimeMillis())
                && (policy.getRetentionSizeInMB() < 0 || log.getTotalSize() >> 20 < policy.getRetentionSizeInMB());
    }

    private long noted() {
        return NumberUtils.toLong(log.getProperties().get(NOTE), NO_NOTE);
    }

    private void note() {
        if (keepsNote) {
            firstEver().thenAccept(this::store).exceptionally(failure -> {
                warn(failure);
                return null;
            });
        }
    }

    /** A write that fails still changes the properties in memory, which Pulsar stores with any change of the list. */
    private synchronized void store(long firstEarlier) {
        long first = Math.min(firstEarlier, firstWritten);
        if (first != noted() && ((ManagedLedgerImpl) log).getState() != ManagedLedgerImpl.State.Closed) {
            log.asyncSetProperty(NOTE, Long.toString(first), new Stored(), null);
        }
    }

    private void warn(Throwable failure) {
        LOG.warn("[{}] Cannot note where the log begins: {}", log.getName(), failure.toString());
    }

    private final class Stored implements AsyncCallbacks.UpdatePropertiesCallback {
        /** Pulsar puts off a write that meets another, so an older note may have come last. */
        @Override
        public void updatePropertiesComplete(Map<String, String> properties, Object context) {
            note();
        }

        @Override
        public void updatePropertiesFailed(ManagedLedgerException failure, Object context) {
            warn(failure);
        }
    }
}
