package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.keyshared.StockConsumers.Messages;
import io.entrybuckets.broker.internal.lanes.log.CursorAcks;
import io.entrybuckets.broker.internal.lanes.log.Known;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.proto.internal.Offset;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.impl.AckSetStateUtil;
import org.apache.commons.lang3.tuple.MutablePair;
import org.apache.pulsar.broker.ServiceConfiguration;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.transaction.common.exception.TransactionConflictException;
import org.jspecify.annotations.Nullable;

/**
 * The single acknowledgements that Pulsar itself keeps: in the cursor, and in its store for open transactions. Both go by real
 * positions, with a bit set for each message that is left.
 */
record PulsarAcks(SegmentSubscription subscription) implements CursorAcks {
    /** How many entries a seek looks at for notes of committed parts. */
    private static final int MAX_FORGOTTEN = 2_000_000;

    @Override
    public @Nullable Known known(Offset entry, int size) {
        Position position = Offsets.entryOf(entry);
        // A commit moves them from the first to the others, so in this order none is missed.
        Position inTransaction = hasTransactions() ? subscription.getPositionInPendingAck(position) : null;
        BitSet pending = inTransaction == null || !hasOpenTransaction()
                ? null
                : allBut(AckSetStateUtil.getAckSetArrayOrNull(inTransaction), size);
        long[] left = subscription.getCursor().getDeletedBatchIndexesAsLongArray(position);
        boolean whole = subscription.getCursor().isMessageDeleted(position);
        if (pending == null && left == null && !whole) {
            return null;
        }
        Known known = new Known(
                whole || left != null ? allBut(whole ? null : left, size) : new BitSet(),
                pending == null ? new BitSet() : pending);
        known.pending().andNot(known.deleted());
        return known;
    }

    @Override
    public boolean isPartlyDeleted(Offset entry) {
        return subscription.getCursor().getDeletedBatchIndexesAsLongArray(Offsets.entryOf(entry)) != null;
    }

    private static BitSet allBut(long @Nullable [] left, int size) {
        BitSet messages = left == null ? new BitSet() : BitSet.valueOf(left).get(0, size);
        messages.flip(0, size);
        return messages;
    }

    /** Returns why a transaction cannot take some messages, which is what could be found of so many ids. Null if it can. */
    @Nullable
    Exception refusalOf(List<Messages> found, int ids) {
        if (!hasTransactions()) {
            return new BrokerServiceException.NotAllowedException(
                    "This broker has no transactions: set transactionCoordinatorEnabled=true");
        } else if (found.size() < ids) {
            return new TransactionConflictException(
                    "The message is acknowledged already, or is about to be sent again: abort the transaction");
        } else if (!conf().isAcknowledgmentAtBatchIndexLevelEnabled()
                && found.stream().anyMatch(some -> some.indexes().cardinality() < some.size())) {
            return new BrokerServiceException.NotAllowedException(
                    "A commit would not keep this acknowledgement: set acknowledgmentAtBatchIndexLevelEnabled=true in broker.conf");
        }
        return null;
    }

    CompletableFuture<Void> acknowledge(TxnID transaction, List<Messages> found) {
        return subscription.transactionIndividualAcknowledge(
                transaction, found.stream().map(PulsarAcks::positionOf).toList());
    }

    private static MutablePair<Position, Integer> positionOf(Messages some) {
        long[] left = some.size() == 1
                ? null
                : allBut(some.indexes().toLongArray(), some.size()).toLongArray();
        return MutablePair.of(
                AckSetStateUtil.createPositionWithAckSet(
                        some.entry().ledger(), some.entry().entry(), left),
                some.size());
    }

    /** Pulsar drops its note of a committed part only when it hears of a single acknowledgement. */
    void forgetDeleted() {
        if (hasTransactions()) {
            subscription
                    .getPendingAckHandle()
                    .clearIndividualPosition(subscription.getCursor().getMarkDeletedPosition());
        }
    }

    /** Before a seek. Pulsar's notes of committed parts outlive that, and would then pass for those of open transactions. */
    void forgetCommitted() {
        if (!hasTransactions() || !subscription.getPendingAckHandle().checkIfPendingAckStoreInit()) {
            return;
        }
        ManagedLedger ledger = subscription.segment().ledger();
        Position last = ledger.getLastConfirmedEntry();
        Position position = subscription.getCursor().getMarkDeletedPosition();
        for (int steps = 0;
                steps < MAX_FORGOTTEN && position.compareTo(last) <= 0;
                steps++, position = ledger.getNextValidPosition(position)) {
            Position noted = subscription.getPositionInPendingAck(position);
            if (noted != null && isCommitted(position, AckSetStateUtil.getAckSetArrayOrNull(noted))) {
                subscription.getPendingAckHandle().clearIndividualPosition(position);
            }
        }
    }

    /** Whether each message that the cursor has left is one that the note has left too. */
    private boolean isCommitted(Position position, long @Nullable [] leftByNote) {
        long[] left = subscription.getCursor().getDeletedBatchIndexesAsLongArray(position);
        if (left == null || leftByNote == null) {
            return subscription.getCursor().isMessageDeleted(position);
        }
        BitSet open = BitSet.valueOf(left);
        open.andNot(BitSet.valueOf(leftByNote));
        return open.isEmpty();
    }

    /** Without one, any note is of a commit that a seek has since undone. */
    private boolean hasOpenTransaction() {
        return subscription.getPendingAckHandle().getStats(false).ongoingTxnSize > 0;
    }

    private boolean hasTransactions() {
        return conf().isTransactionCoordinatorEnabled();
    }

    private ServiceConfiguration conf() {
        return subscription.segment().pulsar().getConfig();
    }
}
