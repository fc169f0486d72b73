package io.entrybuckets.broker.internal.pulsar.log;

import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedgerConfig;
import org.apache.bookkeeper.mledger.ManagedLedgerException;

/**
 * A cursor that closes goes to the metadata store, unless it has many gaps. Then Pulsar writes it to a bookie, and turns to the
 * metadata store only once BookKeeper has given up. An unload would wait for that.
 */
public final class ManyGaps {
    private ManyGaps() {}

    public static boolean areIn(ManagedCursor cursor) {
        return !cursor.isClosed()
                && cursor.getTotalNonContiguousDeletedMessagesRange()
                        > cursor.getManagedLedger().getConfig().getMaxUnackedRangesToPersistInMetadataStore();
    }

    /** Only on the segment's thread. The limit is the whole log's, so it is lifted only while this cursor asks for it. */
    public static CompletableFuture<Void> closeWithoutBookie(ManagedCursor cursor) {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        ManagedLedgerConfig config = cursor.getManagedLedger().getConfig();
        int limit = config.getMaxUnackedRangesToPersistInMetadataStore();
        config.setMaxUnackedRangesToPersistInMetadataStore(Integer.MAX_VALUE);
        try {
            cursor.asyncClose(
                    new AsyncCallbacks.CloseCallback() {
                        @Override
                        public void closeComplete(Object context) {
                            closed.complete(null);
                        }

                        @Override
                        public void closeFailed(ManagedLedgerException failure, Object context) {
                            closed.completeExceptionally(failure);
                        }
                    },
                    null);
        } finally {
            config.setMaxUnackedRangesToPersistInMetadataStore(limit);
        }
        return closed;
    }
}
