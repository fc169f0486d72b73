package io.entrybuckets.broker.internal.pulsar.log;

import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.bookkeeper.mledger.impl.MetaStore;
import org.apache.bookkeeper.mledger.proto.ManagedLedgerInfo;
import org.apache.pulsar.metadata.api.Stat;

/**
 * A log's list of ledgers as the metadata store has it, whichever broker wrote that.
 *
 * @param lastLedger -1 if there is none
 */
public record LedgerList(int ledgers, long lastLedger, boolean terminated, Stat stat) {
    /** No cache is asked. */
    public static CompletableFuture<LedgerList> read(ManagedLedger log) {
        CompletableFuture<LedgerList> list = new CompletableFuture<>();
        ((ManagedLedgerImpl) log)
                .getFactory()
                .getMetaStore()
                .getManagedLedgerInfo(log.getName(), false, new MetaStore.MetaStoreCallback<>() {
                    @Override
                    public void operationComplete(ManagedLedgerInfo info, Stat stat) {
                        int ledgers = info.getLedgerInfosCount();
                        list.complete(new LedgerList(
                                ledgers,
                                ledgers == 0
                                        ? -1
                                        : info.getLedgerInfoAt(ledgers - 1).getLedgerId(),
                                info.hasTerminatedPosition(),
                                stat));
                    }

                    @Override
                    public void operationFailed(ManagedLedgerException.MetaStoreException failure) {
                        list.completeExceptionally(failure);
                    }
                });
        return list;
    }
}
