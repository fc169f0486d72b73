package io.entrybuckets.broker.internal.pulsar.log;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.ManagedLedgerFactory;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerFactoryImpl;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.apache.bookkeeper.mledger.impl.MetaStore;
import org.apache.bookkeeper.mledger.proto.ManagedLedgerInfo;
import org.apache.pulsar.metadata.api.Stat;

/**
 * A log's list of ledgers as the metadata store has it, whichever broker wrote that.
 *
 * @param firstLedger -1 if there is none, and likewise {@code lastLedger}
 * @param whole whether it shows that no ledger was ever removed
 */
public record LedgerList(
        boolean exists,
        long firstLedger,
        long lastLedger,
        boolean terminated,
        boolean whole,
        Map<String, String> properties) {
    /** That of a log that does not exist. */
    static final LedgerList NONE = new LedgerList(false, -1, -1, false, true, Map.of());

    /** No cache is asked. {@code name} is that of a log in the same storage. */
    public static CompletableFuture<LedgerList> read(ManagedLedger beside, String name) {
        return read(((ManagedLedgerImpl) beside).getFactory(), name);
    }

    static CompletableFuture<LedgerList> read(ManagedLedgerFactory storage, String name) {
        CompletableFuture<LedgerList> list = new CompletableFuture<>();
        ((ManagedLedgerFactoryImpl) storage)
                .getMetaStore()
                .getManagedLedgerInfo(name, false, new MetaStore.MetaStoreCallback<>() {
                    @Override
                    public void operationComplete(ManagedLedgerInfo info, Stat stat) {
                        list.complete(of(info, stat));
                    }

                    @Override
                    public void operationFailed(ManagedLedgerException.MetaStoreException failure) {
                        if (failure instanceof ManagedLedgerException.MetadataNotFoundException) {
                            list.complete(NONE);
                        } else {
                            list.completeExceptionally(failure);
                        }
                    }
                });
        return list;
    }

    private static LedgerList of(ManagedLedgerInfo info, Stat node) {
        int ledgers = info.getLedgerInfosCount();
        boolean terminated = info.hasTerminatedPosition();
        Map<String, String> properties = new HashMap<>();
        info.getPropertiesList().forEach(property -> properties.put(property.getKey(), property.getValue()));
        return new LedgerList(
                true,
                ledgers == 0 ? -1 : info.getLedgerInfoAt(0).getLedgerId(),
                ledgers == 0 ? -1 : info.getLedgerInfoAt(ledgers - 1).getLedgerId(),
                terminated,
                // Each change raises the version, and adds one ledger at most. On Oxia, other nodes' changes raise it
                // too.
                node.isFirstVersion() || node.getVersion() <= ledgers + (terminated ? 1 : 0),
                properties);
    }
}
