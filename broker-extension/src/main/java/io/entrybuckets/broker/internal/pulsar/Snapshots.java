package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.lanes.Snapshot;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.service.Dispatcher;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.common.util.FutureUtil;

/** Takes {@link Snapshot}s of a loaded segment. Any thread may ask; the answer may come on the topic's, so do not block. */
public final class Snapshots {
    private Snapshots() {}

    /** Returns, by name, the subscriptions that our members use or were the last to use here. */
    public static CompletableFuture<List<Snapshot>> of(Topic log) {
        List<CompletableFuture<Snapshot>> snapshots = log.getSubscriptions().values().stream()
                .filter(SegmentSubscription.class::isInstance)
                .map(SegmentSubscription.class::cast)
                .filter(Snapshots::isOurs)
                .sorted(Comparator.comparing(SegmentSubscription::getName))
                .map(SegmentSubscription::snapshot)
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
        if (log.getSubscription(name) instanceof SegmentSubscription subscription) {
            Dispatcher dispatcher = subscription.getDispatcher();
            if (dispatcher == null || dispatcher instanceof BucketDispatcher || !dispatcher.isConsumerConnected()) {
                return subscription.snapshot().thenApply(Optional::of);
            }
        }
        return CompletableFuture.completedFuture(Optional.empty());
    }

    /** Whether our members have used a subscription here, or have tried to since the segment was loaded. */
    public static boolean isWantedByMembers(Topic log, String name) {
        return log.getSubscription(name) instanceof SegmentSubscription subscription
                && subscription.isWantedByMembers();
    }

    private static boolean isOurs(SegmentSubscription subscription) {
        Dispatcher dispatcher = subscription.getDispatcher();
        return dispatcher == null ? new CursorStore(subscription).hasOwners() : dispatcher instanceof BucketDispatcher;
    }
}
