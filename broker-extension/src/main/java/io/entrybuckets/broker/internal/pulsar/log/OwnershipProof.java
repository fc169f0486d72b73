package io.entrybuckets.broker.internal.pulsar.log;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.bookkeeper.mledger.impl.ManagedLedgerImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Proves that no other broker had taken a log over when it was asked, and writes nothing to that log. For any thread.
 *
 * <p>A successor adds a ledger of its own to the log's list in the metadata store before it takes a write or touches a
 * cursor. Ledger ids rise, so if the list ends in none later than ours, there has been no successor. That holds
 * whatever the quorums are, and whether or not our ledger is still open.
 */
public final class OwnershipProof {
    private static final Logger LOG = LoggerFactory.getLogger(OwnershipProof.class);

    /** A long list is read less often, so that one log takes a few megabytes a second from the store at most. */
    private static final int LEDGERS_PER_MILLI = 50;

    private final Segment segment;
    private final MetadataBarrier barrier;

    /** Guarded by this. */
    private long nextTurnMillis = Long.MIN_VALUE;

    public OwnershipProof(Segment segment, MetadataBarrier barrier) {
        this.segment = segment;
        this.barrier = barrier;
    }

    /** A successor adds no ledger to a log that has ended, or to a mirror. */
    public boolean isProvable() {
        return !segment.ledger().isTerminated()
                && !segment.topic().isMigrated()
                && segment.topic().getShadowSourceTopic().isEmpty();
    }

    /** Completes on a thread of Pulsar's, or fails with a {@link ReadRefusal}. */
    public CompletableFuture<Void> prove() {
        return prove(() -> CompletableFuture.completedFuture(null));
    }

    /** The same, with another read of the metadata store that shares the proof's sync and its round trip. */
    public CompletableFuture<Void> prove(Supplier<CompletableFuture<?>> alongside) {
        ManagedLedgerImpl log = (ManagedLedgerImpl) segment.ledger();
        return turn(log.getLedgersInfo().size() / LEDGERS_PER_MILLI)
                .thenCompose(due -> barrier.pass())
                .thenCompose(fresh ->
                        LedgerList.read(log, log.getName()).thenCombine(alongside.get(), (list, other) -> list))
                .handle((list, failure) -> {
                    if (failure != null) {
                        throw refusal("the metadata store does not answer");
                    }
                    check(log, list);
                    return null;
                });
    }

    private synchronized CompletableFuture<Void> turn(int pauseMillis) {
        long now = EventLoop.nowMillis();
        long due = Math.max(now, nextTurnMillis);
        nextTurnMillis = due + pauseMillis;
        return due == now
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.runAsync(
                        () -> {}, CompletableFuture.delayedExecutor(due - now, MILLISECONDS, Runnable::run));
    }

    private void check(ManagedLedgerImpl log, LedgerList list) {
        // In this order: Pulsar takes a new ledger for its current one before it leaves the state of creating it.
        ManagedLedgerImpl.State state = log.getState();
        if (log.isTerminated()) {
            throw new ReadRefusal(Kind.UNAVAILABLE, segment.name() + " is being sealed: try again");
        } else if (state == ManagedLedgerImpl.State.Closed || state.isFenced() || !list.exists()) {
            throw replaced();
        }
        boolean ours = !list.terminated()
                && list.lastLedger() >= 0
                && list.lastLedger() <= log.getCurrentLedger().getId();
        if (!ours && state == ManagedLedgerImpl.State.CreatingLedger) {
            throw new ReadRefusal(Kind.UNAVAILABLE, segment.name() + " is starting a new ledger: try again");
        } else if (!ours) {
            // Only a write would make Pulsar notice, and the bundle may have come back to this broker since.
            LOG.warn("[{}] Another broker has opened the log since this one did, so it is closed here", segment.name());
            CompletableFuture.runAsync(
                    () -> segment.topic().close(true),
                    segment.topic().getBrokerService().executor());
            throw replaced();
        }
    }

    private ReadRefusal replaced() {
        return refusal("it has moved");
    }

    private ReadRefusal refusal(String why) {
        return new ReadRefusal(
                Kind.MOVED,
                "Broker " + segment.pulsar().getBrokerId() + " cannot prove that it owns " + segment.name() + " (" + why
                        + "): try again");
    }
}
