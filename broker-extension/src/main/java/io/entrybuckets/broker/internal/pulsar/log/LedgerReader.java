package io.entrybuckets.broker.internal.pulsar.log;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Offset;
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
import org.apache.bookkeeper.mledger.util.ManagedLedgerUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads a managed ledger through a non-durable cursor of its own. So Pulsar's cache and read limits apply, and nothing
 * that it does can disturb a subscription. For one thread, and one read at a time. The caller releases the entries.
 */
public final class LedgerReader {
    private final ManagedLedger ledger;
    private final String prefix;
    private final boolean following;
    private @Nullable ManagedCursor cursor;

    /** The broker's cache keeps new entries for one that is {@code following} the log. */
    public LedgerReader(ManagedLedger ledger, String prefix, boolean following) {
        this.ledger = ledger;
        this.prefix = prefix;
        this.following = following;
    }

    /** This needs no cursor, so any thread may call it at any time. */
    public static CompletableFuture<Entry> readOne(ManagedLedger ledger, Position position) {
        OneEntry read = new OneEntry();
        ledger.asyncReadEntry(position, read, null);
        return read;
    }

    /** With {@code wait}, a read at the end of the log waits for the next entry. */
    public CompletableFuture<List<Entry>> read(Position first, Position last, int count, long bytes, boolean wait) {
        try {
            ManagedCursor open = open();
            open.seek(first, true);
            return wait
                    ? ManagedLedgerUtils.readEntriesWithSkipOrWait(open, count, bytes, last, /* skipCondition= */ null)
                    : ManagedLedgerUtils.readEntries(open, count, bytes, last);
        } catch (ManagedLedgerException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Returns whether a read was waiting. That one never completes. */
    boolean cancelWait() {
        return cursor != null && cursor.cancelPendingReadRequest();
    }

    /** Returns where the last read has stopped. */
    Offset reached() {
        return Offsets.before(requireNonNull(cursor).getReadPosition());
    }

    /** A later read opens another cursor. */
    public void close() {
        if (cursor != null) {
            cursor.cancelPendingReadRequest();
            ledger.removeWaitingCursor(cursor);
            ledger.asyncDeleteCursor(cursor.getName(), new IgnoreOutcome(), null);
            cursor = null;
        }
    }

    private ManagedCursor open() throws ManagedLedgerException {
        if (cursor == null) {
            cursor = ledger.newNonDurableCursor(PositionFactory.EARLIEST, prefix + UUID.randomUUID());
            if (!following) {
                cursor.setAlwaysInactive();
            }
        }
        return cursor;
    }

    private static final class OneEntry extends CompletableFuture<Entry> implements AsyncCallbacks.ReadEntryCallback {
        @Override
        public void readEntryComplete(Entry entry, Object context) {
            complete(entry);
        }

        @Override
        public void readEntryFailed(ManagedLedgerException error, Object context) {
            completeExceptionally(error);
        }
    }

    /** Deleting a non-durable cursor only takes it off a list, and fails only if the ledger has done so already. */
    private static final class IgnoreOutcome implements AsyncCallbacks.DeleteCursorCallback {
        @Override
        public void deleteCursorComplete(Object context) {}

        @Override
        public void deleteCursorFailed(ManagedLedgerException error, Object context) {}
    }
}
