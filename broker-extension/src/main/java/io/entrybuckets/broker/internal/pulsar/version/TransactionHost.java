package io.entrybuckets.broker.internal.pulsar.version;

import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.lang3.function.Failable;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.ServerCnx;
import org.apache.pulsar.broker.service.TransportCnx;
import org.apache.pulsar.broker.transaction.coordinator.v5.TransactionCoordinatorV5;
import org.apache.pulsar.broker.transaction.metadata.TxnIds;
import org.apache.pulsar.broker.transaction.metadata.TxnMetadataStore;
import org.apache.pulsar.broker.transaction.metadata.TxnOp;
import org.apache.pulsar.broker.transaction.metadata.TxnOpKind;
import org.apache.pulsar.broker.transaction.metadata.TxnState;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.TxnAction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes part in the transactions of v5 clients, whose outcome is a record in the metadata store.
 *
 * <p>A participant appends an operation to the transaction. That makes the coordinator announce the outcome to it, and
 * keep the outcome until the operation is deleted. Ours are filed under a name of their own, so that Pulsar's
 * pending-ack store, which would acknowledge every lane, never sees them. Owned by the event loop.
 */
final class TransactionHost implements TransactionParticipant {

    private static final Logger LOG = LoggerFactory.getLogger(TransactionHost.class);
    private static final int RETRY_MILLIS = 500;

    private final @Nullable TransactionCoordinatorV5 coordinator;
    private final TxnMetadataStore store;
    private final String segment;
    private final String participant;
    private final EventLoop loop;
    private final Listener listener;

    /** Those that we have an operation in, which only their owner's consumer can bring about. No other is aborted. */
    private final Set<TransactionId> open = new HashSet<>();

    private final Set<TransactionId> enlisting = new HashSet<>();
    private final Set<TransactionId> abortWanted = new HashSet<>();
    private @Nullable AutoCloseable announcements;

    TransactionHost(Segment segment, String subscription, EventLoop loop, Listener listener) {
        PulsarService pulsar = segment.pulsar();
        this.coordinator = pulsar.getTransactionCoordinatorV5();
        this.store = new TxnMetadataStore(pulsar.getLocalMetadataStore());
        this.segment = segment.name();
        this.participant = Identity.PREFIX + subscription;
        this.loop = loop;
        this.listener = listener;
    }

    @Override
    public void resume(Set<TransactionId> stored) {
        if (stored.isEmpty()) {
            return;
        }
        enlisting.addAll(stored);
        insist(() -> store.collectAckOpsForSegmentSubscription(segment, participant), operations -> {
            Set<String> ours =
                    operations.stream().map(TxnMetadataStore.OpRecord::txnId).collect(Collectors.toSet());
            for (TransactionId id : stored) {
                // Without an operation it was never confirmed, so it cannot have committed.
                enlisted(id, ours.contains(key(id)));
            }
        });
    }

    @Override
    public void enlist(TransportCnx member, TransactionId id) {
        enlisting.add(id);
        if (coordinator == null) {
            loop.execute(() -> enlisted(id, false));
            return;
        }
        String principal = member instanceof ServerCnx cnx ? cnx.getPrincipal() : member.getAuthRole();
        TxnOp operation = new TxnOp(TxnOpKind.ACK, segment, participant, 0, 0, true);
        insist(
                () -> coordinator
                        .verifyTxnOwnership(toPulsar(id), principal)
                        .thenCompose(owned -> owned
                                ? store.appendOp(key(id), operation).thenApply(appended -> true)
                                : CompletableFuture.completedFuture(false)),
                owned -> enlisted(id, owned));
    }

    @Override
    public void abort(TransactionId id) {
        // Its client may be aborting it too, and Pulsar fails the second of two aborts that overlap.
        loop.after(RETRY_MILLIS).execute(() -> {
            if (open.contains(id) || enlisting.contains(id)) {
                abortWanted.add(id);
            }
            if (open.contains(id)) {
                check(id);
            }
        });
    }

    @Override
    public void forget(TransactionId id) {
        insist(() -> store.deleteAckOpsForSegmentSubscriptionAndTxn(segment, participant, key(id)), deleted -> {});
    }

    @Override
    public void close() {
        try {
            if (announcements != null) {
                announcements.close();
            }
        } catch (Exception e) {
            LOG.warn("[{}] Cannot stop following transactions: {}", segment, e.toString());
        }
    }

    private void enlisted(TransactionId id, boolean success) {
        enlisting.remove(id);
        if (!success) {
            abortWanted.remove(id);
            listener.onEnded(id, false);
            return;
        }
        if (announcements == null) {
            announcements = Failable.get(() -> store.subscribeSubscriptionEvents(
                    segment, participant, event -> loop.execute(() -> open.forEach(this::check))));
        }
        open.add(id);
        listener.onEnlisted(id);
        check(id);
    }

    /** Reads a transaction's state. One that should be aborted is read again after that, as a commit may have won. */
    private void check(TransactionId id) {
        insist(() -> store.getHeader(key(id)), header -> {
            TxnState state = header.map(found -> found.value().getState()).orElse(TxnState.ABORTED);
            if (state.isTerminal() && open.remove(id)) {
                abortWanted.remove(id);
                listener.onEnded(id, state == TxnState.COMMITTED);
            } else if (!state.isTerminal() && abortWanted.contains(id) && coordinator != null) {
                coordinator
                        .endTransaction(toPulsar(id), TxnAction.ABORT.getValue())
                        .whenComplete((aborted, error) ->
                                (error == null ? loop : loop.after(RETRY_MILLIS)).execute(() -> check(id)));
            }
        });
    }

    /** Repeats a call to the metadata store until it answers, or the loop is shut. */
    private <T> void insist(Supplier<CompletableFuture<T>> call, Consumer<T> then) {
        CompletableFuture.completedFuture(call).thenCompose(Supplier::get).whenComplete((result, error) -> {
            if (error == null) {
                loop.execute(() -> then.accept(result));
            } else {
                LOG.warn("[{}] Cannot reach a transaction's record, and will try again: {}", segment, error.toString());
                loop.after(RETRY_MILLIS).execute(() -> insist(call, then));
            }
        });
    }

    private static TxnID toPulsar(TransactionId id) {
        return new TxnID(id.coordinator(), id.sequence());
    }

    private static String key(TransactionId id) {
        return TxnIds.toKey(toPulsar(id));
    }
}
