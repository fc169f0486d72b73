package io.entrybuckets.broker.internal.pulsar.ops;

import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.CoordinatorHost;
import io.entrybuckets.broker.internal.pulsar.subscription.Refused;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.Topic;

/** What an operator can do to a subscription on a loaded segment. Any thread may ask; do not block on the answer. */
public final class Actions {
    /** In place of a publish time. */
    public static final long EARLIEST = Long.MIN_VALUE;

    public static final long LATEST = Long.MAX_VALUE;

    private Actions() {}

    /** Moves the whole segment, with Pulsar's own seek. Members are disconnected, and come back by themselves. */
    public static CompletableFuture<Void> seek(Topic log, String subscription, long publishMillis) {
        if (publishMillis != EARLIEST && publishMillis != LATEST) {
            return on(log, subscription, ours -> ours.resetCursor(publishMillis));
        }
        Position end = publishMillis == EARLIEST ? PositionFactory.EARLIEST : PositionFactory.LATEST;
        return on(log, subscription, ours -> ours.resetCursor(end));
    }

    /** Ends a member's consumer with an error, and shares out its ranges. Gives false if there is no such member. */
    public static CompletableFuture<Boolean> evict(Topic anchor, String subscription, long memberId) {
        Refusal refusal = new Refusal("an operator has evicted it. What it had not acknowledged goes to"
                + " the other consumers. Subscribe again to rejoin them");
        return on(anchor, subscription, ours -> ours.coordinate(coordinator -> coordinator.evict(memberId, refusal)));
    }

    /** Undoes the moves that were made by load. Gives false if the group has no members. */
    public static CompletableFuture<Boolean> rebalance(Topic anchor, String subscription) {
        return on(anchor, subscription, ours -> ours.coordinate(CoordinatorHost::rebalance));
    }

    /** Fails with a {@link Refused} if there is no such subscription, or if stock consumers are connected to it. */
    static <T> CompletableFuture<T> on(
            Topic log, String name, Function<BucketSubscription, CompletableFuture<T>> action) {
        return CompletableFuture.completedFuture(name).thenCompose(asked -> action.apply(ours(log, name)));
    }

    static BucketSubscription ours(Topic log, String name) {
        Subscription subscription = log.getSubscription(name);
        if (subscription instanceof BucketSubscription ours && !ours.hasStockConsumers()) {
            return ours;
        }
        throw subscription == null
                ? new Refused(log.getName() + " has no subscription '" + name + "': status lists those it has.")
                : Refused.stockConsumersHave(name);
    }
}
