package io.entrybuckets.broker.internal.pulsar.ops;

import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.status.Snapshot;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.common.util.FutureUtil;

/** Takes {@link Snapshot}s of a loaded segment. Any thread may ask; the answer may come on the topic's, so do not block. */
public final class Snapshots {
    private Snapshots() {}

    /** Returns, by name, the subscriptions that our members use or were the last to use here. */
    public static CompletableFuture<List<Snapshot>> of(Topic log) {
        List<CompletableFuture<Snapshot>> snapshots = log.getSubscriptions().values().stream()
                .filter(BucketSubscription.class::isInstance)
                .map(BucketSubscription.class::cast)
                .filter(BucketSubscription::isOurs)
                .sorted(Comparator.comparing(BucketSubscription::getName))
                .map(BucketSubscription::snapshot)
                .toList();
        return FutureUtil.waitForAll(snapshots)
                .thenApply(
                        done -> snapshots.stream().map(CompletableFuture::join).toList());
    }

    /**
     * Returns one subscription, even if no member has come to this segment yet. It is empty if there is no such
     * subscription, or if stock consumers are connected to it.
     */
    public static CompletableFuture<Optional<Snapshot>> of(Topic log, String name) {
        return log.getSubscription(name) instanceof BucketSubscription subscription && !subscription.hasStockConsumers()
                ? subscription.snapshot().thenApply(Optional::of)
                : CompletableFuture.completedFuture(Optional.empty());
    }

    /** Whether our members have used a subscription here, or have tried to since the segment was loaded. */
    public static boolean isWantedByMembers(Topic log, String name) {
        return log.getSubscription(name) instanceof BucketSubscription subscription && subscription.isWantedByMembers();
    }
}
