package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.client.internal.member.Transaction;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.Comparator;
import java.util.Set;
import java.util.function.Supplier;

/** A dispatcher's side of the transaction coordinator. */
final class TxnHost implements Host.Transactions {
    private final World world;
    private final Activation activation;
    private final Supplier<SegmentDispatcher<?>> lanes;

    TxnHost(World world, Activation activation, Supplier<SegmentDispatcher<?>> lanes) {
        this.world = world;
        this.activation = activation;
        this.lanes = lanes;
    }

    @Override
    public void resume(Set<TransactionId> stored) {
        stored.stream()
                .sorted(Comparator.comparingLong(TransactionId::sequence))
                .forEach(id -> later(() -> {
                    if (world.transactions.get(id).participants.contains(activation.loaded.segment)) {
                        follow(id);
                    } else {
                        lanes.get().onTransactionEnded(id, false, activation.nowMillis());
                    }
                }));
    }

    void enlist(TransactionId id) {
        later(() -> {
            world.transactions.get(id).participants.add(activation.loaded.segment);
            follow(id);
        });
    }

    @Override
    public void abort(TransactionId id) {
        later(() -> world.transactions.get(id).decide(Transaction.State.FAILED));
    }

    @Override
    public void forget(TransactionId id) {
        later(() -> world.transactions.get(id).participants.remove(activation.loaded.segment));
    }

    private void follow(TransactionId id) {
        Txn transaction = world.transactions.get(id);
        lanes.get().onEnlisted(id, activation.nowMillis());
        transaction.whenDecided(() -> later(() -> lanes.get()
                .onTransactionEnded(id, transaction.decided() == Transaction.State.COMMITTED, activation.nowMillis())));
    }

    private void later(Runnable task) {
        activation.executeAfter(world.storageMillis(), task);
    }
}
