package io.entrybuckets.client.internal.pulsar.consumer;

import io.entrybuckets.client.internal.member.Transaction;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.impl.transaction.TransactionImpl;

/** A transaction of Pulsar's client, whose commit waits for every operation that is registered with it. */
public final class PulsarTransaction implements Transaction {
    private static final String STOCK_CLASS = "org.apache.pulsar.client.impl.v5.TransactionV5";
    private static final ClassValue<Method> UNWRAP = new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> type) {
            try {
                Method accessor = type.getDeclaredMethod("v4Transaction");
                accessor.setAccessible(true);
                return accessor;
            } catch (NoSuchMethodException e) {
                throw new IllegalArgumentException("This transaction is not from PulsarClient.newTransaction()", e);
            }
        }
    };

    private final TransactionImpl stock;
    private CompletableFuture<Void> operation = CompletableFuture.completedFuture(null);

    /** The v5 type has the same simple name as ours. */
    PulsarTransaction(org.apache.pulsar.client.api.v5.Transaction transaction) {
        try {
            stock = (TransactionImpl) UNWRAP.get(transaction.getClass()).invoke(transaction);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("entry-buckets cannot work with this Pulsar client's transactions", e);
        }
        if (stock.getState() == TransactionImpl.State.COMMITTING
                || stock.getState() == TransactionImpl.State.COMMITTED) {
            throw new IllegalStateException("The transaction has been committed. Acknowledge before you commit");
        }
    }

    public static void checkSupported() throws ReflectiveOperationException {
        Class.forName(STOCK_CLASS).getDeclaredMethod("v4Transaction").setAccessible(true);
    }

    @Override
    public TransactionId id() {
        return new TransactionId(stock.getTxnIdMostBits(), stock.getTxnIdLeastBits());
    }

    @Override
    public Transaction.State state() {
        return switch (stock.getState()) {
            case OPEN, COMMITTING -> Transaction.State.OPEN;
            case COMMITTED -> Transaction.State.COMMITTED;
            default -> Transaction.State.FAILED;
        };
    }

    @Override
    public void hold() {
        if (operation.isDone()) {
            operation = new CompletableFuture<>();
            stock.registerAckOp(operation);
        }
    }

    @Override
    public void release() {
        operation.complete(null);
    }

    @Override
    public void fail(String why) {
        if (state() == Transaction.State.FAILED) {
            release();
        } else if (!operation.isCompletedExceptionally()
                && (!operation.isDone() || stock.getState() == TransactionImpl.State.OPEN)) {
            hold();
            operation.completeExceptionally(new IllegalStateException("The transaction cannot commit: " + why));
        }
    }
}
