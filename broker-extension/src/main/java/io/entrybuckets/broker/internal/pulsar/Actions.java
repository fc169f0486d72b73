package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.pulsar.broker.service.Topic;

/** What an operator can do to a subscription on a loaded segment. Any thread may ask; do not block on the answer. */
public final class Actions {
    /** In place of a publish time. */
    public static final long EARLIEST = Long.MIN_VALUE;

    public static final long LATEST = Long.MAX_VALUE;

    /** The action does not apply. The message is one sentence: the cause, then the fix. */
    public static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refused(String reason) {
            super(reason, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        }
    }

    private Actions() {}

    /** Moves the whole segment, with Pulsar's own seek. Members are disconnected, and come back by themselves. */
    public static CompletableFuture<Void> seek(Topic log, String subscription, long publishMillis) {
        return Snapshots.of(log, subscription).thenCompose(snapshot -> {
            if (snapshot.isEmpty()) {
                throw notOurs(log, subscription);
            }
            SegmentSubscription ours = ours(log, subscription);
            return publishMillis == EARLIEST
                    ? ours.resetCursor(PositionFactory.EARLIEST)
                    : publishMillis == LATEST
                            ? ours.resetCursor(PositionFactory.LATEST)
                            : ours.resetCursor(publishMillis);
        });
    }

    /** Ends a member's consumer with an error, and shares out its ranges. Gives false if there is no such member. */
    public static CompletableFuture<Boolean> evict(Topic anchor, String subscription, long memberId) {
        Refusal refusal = new Refusal("an operator has evicted it. What it had not acknowledged goes to"
                + " the other consumers. Subscribe again to rejoin them");
        return coordinate(anchor, subscription, coordinator -> coordinator.evict(memberId, refusal));
    }

    /** Undoes the moves that were made by load. Gives false if the group has no members. */
    public static CompletableFuture<Boolean> rebalance(Topic anchor, String subscription) {
        return coordinate(anchor, subscription, CoordinatorHost::rebalance);
    }

    private static CompletableFuture<Boolean> coordinate(
            Topic anchor, String subscription, Predicate<CoordinatorHost> action) {
        return Snapshots.of(anchor, subscription).thenCompose(snapshot -> {
            if (snapshot.isEmpty()) {
                throw notOurs(anchor, subscription);
            }
            return ours(anchor, subscription).getDispatcher() instanceof BucketDispatcher dispatcher
                    ? dispatcher.coordinate(action)
                    : CompletableFuture.completedFuture(false);
        });
    }

    static SegmentSubscription ours(Topic log, String name) {
        if (log.getSubscription(name) instanceof SegmentSubscription subscription) {
            return subscription;
        }
        throw notOurs(log, name);
    }

    static Refused notOurs(Topic log, String name) {
        return log.getSubscription(name) == null
                ? new Refused(log.getName() + " has no subscription '" + name + "': status lists those it has.")
                : stockConsumersHave(name);
    }

    static Refused stockConsumersHave(String subscription) {
        return new Refused("Stock consumers have subscription '" + subscription + "': use Pulsar's own commands.");
    }
}
