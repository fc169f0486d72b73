package io.entrybuckets.broker.internal.pulsar.ops;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.lanes.Reason;
import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.Refused;
import io.entrybuckets.broker.internal.status.Holdups.Stuck;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.proto.KeyHash;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.broker.service.Topic;
import org.jspecify.annotations.Nullable;

/**
 * Finds, and skips, the message that holds up a bucket hash on a loaded segment. An acknowledgement covers all that a
 * member was handed before it, so that is the oldest in any of its owner's lanes. Any thread may ask; do not block on
 * the answer.
 */
public final class Blockers {
    /** A request has 20 s. */
    private static final int MAX_WATCH_MILLIS = 15_000;

    /** {@code after} is the point that skips the message, or null if its entry cannot be opened. */
    public record Judged(Blocker message, @Nullable Offset after, Stuck stuck) {}

    private final Topic log;
    private final BucketSubscription subscription;
    private final int hash;

    public Blockers(Topic log, String subscription, int hash) {
        this.log = log;
        this.subscription = BucketSubscription.of(log, subscription);
        this.hash = KeyHash.routed(hash);
    }

    /** Gives nothing if no message waits. */
    public CompletableFuture<Optional<Judged>> find() {
        return BucketSubscription.of(log, subscription.getName()).snapshot().thenCompose(snapshot -> {
            List<Snapshot.Lane> lanes = holding(snapshot.lanes());
            return lanes.isEmpty()
                    ? completedFuture(Optional.empty())
                    : log.checkIfTransactionBufferRecoverCompletely()
                            .thenCompose(recovered -> BlockerSearch.in(subscription, lanes))
                            .thenApplyAsync(
                                    found -> found.map(one -> judge(one, lanes)),
                                    subscription.segment().thread());
        });
    }

    /**
     * Skips what {@link #find} gives, and no other message, if it is stuck. One of which that is unsure is watched for
     * a lease first. Gives false if the message at this position is no longer the one.
     */
    public CompletableFuture<Boolean> skip(Offset position) {
        long seeks = subscription.seeks().mark();
        return findAt(position)
                .thenCompose(found -> found.isPresent() && found.get().stuck() == Stuck.UNSURE
                        ? watch().thenCompose(later -> findAt(position))
                        : completedFuture(found))
                .thenCompose(found -> found.isEmpty()
                        ? completedFuture(false)
                        : subscription.seeks().unlessSince(seeks, () -> discard(found.get())));
    }

    private CompletableFuture<Optional<Judged>> findAt(Offset position) {
        return find().thenApply(
                        found -> found.filter(one -> one.message().position().equals(position)));
    }

    private CompletableFuture<Boolean> watch() {
        int millis = Math.min(subscription.leaseMillis(), MAX_WATCH_MILLIS);
        return new CompletableFuture<Boolean>().completeOnTimeout(true, millis, TimeUnit.MILLISECONDS);
    }

    private CompletableFuture<Boolean> discard(Judged found) {
        Offset position = found.message().position();
        Offset after = found.after();
        if (found.stuck() == Stuck.NO) {
            throw new Refused("Message " + position + " is not stuck, so nothing was skipped: it has not failed, and no"
                    + " application has held it for a lease. If its consumer takes nothing, evict that.");
        } else if (after == null) {
            throw new Refused("Entry " + position + " is an encrypted batch or corrupt, so the broker cannot single"
                    + " out one message: skip the whole entry with Pulsar's own skip.");
        }
        return subscription.skip(found.message().hash(), after).thenApply(done -> true);
    }

    private Judged judge(BlockerSearch.Found found, List<Snapshot.Lane> lanes) {
        Blocker message = found.blocker();
        // An entry that cannot be opened goes by its stamp, which may begin in another member's lane.
        Snapshot.Lane lane = laneOf(message.hash(), lanes).orElse(lanes.get(0));
        return new Judged(
                message, found.after(), subscription.observer().judge(message.hash(), message.position(), lane));
    }

    /** Returns the lanes whose messages can hold up the hash. One that waits for a retry holds up only itself. */
    private List<Snapshot.Lane> holding(List<Snapshot.Lane> lanes) {
        Snapshot.Lane own = laneOf(hash, lanes).orElseThrow();
        if (own.backlogEntries() == 0) {
            return List.of();
        }
        return own.owner() == null || own.reason() == Reason.RETRY
                ? List.of(own)
                : lanes.stream()
                        .filter(lane -> Objects.equals(lane.owner(), own.owner()) && lane.reason() != Reason.RETRY)
                        .toList();
    }

    private static Optional<Snapshot.Lane> laneOf(int hash, List<Snapshot.Lane> lanes) {
        return lanes.stream().filter(lane -> lane.range().contains(hash)).findAny();
    }
}
