package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.pulsar.MixedBatches;
import io.entrybuckets.broker.internal.pulsar.Snapshots;
import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.broker.internal.rest.TopicStatus.Limits;
import io.entrybuckets.broker.internal.rest.TopicStatus.Quota;
import io.entrybuckets.broker.internal.rest.TopicStatus.Segment;
import io.entrybuckets.proto.internal.Layout;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.common.policies.data.BacklogQuota;
import org.apache.pulsar.common.policies.data.BacklogQuota.BacklogQuotaType;
import org.jspecify.annotations.Nullable;

/**
 * Describes one segment, on the broker that owns it.
 *
 * <p>Pulsar's own route for a segment's stats drops each consumer's properties and hash ranges, and its route for a
 * classic topic's stats cannot name a segment. So this one reads the same stats before they are cut down.
 */
record SegmentStatusHandler(PulsarService pulsar) {
    /** The flag with which the doctor asks. */
    static final String SAMPLE_BATCHES = "sampleBatches";

    private static final GetStatsOptions STATS = GetStatsOptions.builder()
            .getPreciseBacklog(true)
            .subscriptionBacklogSize(true)
            .excludePublishers(true)
            .build();

    CompletableFuture<Reply> status(TopicLayout topic, Request request) {
        Layout.Segment segment = Layouts.segment(topic, request.variable("segment"));
        return new Owners(pulsar)
                .answerOrRedirect(
                        Layouts.log(topic, segment.id()),
                        request,
                        () -> describe(topic, segment, request).thenApply(Reply::json));
    }

    CompletableFuture<Segment> describe(TopicLayout topic, Layout.Segment segment, Request request) {
        boolean withHandovers = request.flag("handovers");
        return Layouts.load(pulsar, topic, segment.id()).thenCompose(loaded -> {
            if (loaded.isEmpty()) {
                return CompletableFuture.completedFuture(Segment.of(segment, pulsar.getBrokerId(), List.of(), null));
            }
            Topic log = loaded.get();
            return log.asyncGetStats(STATS)
                    .thenApply(stats -> {
                        // The rows of aliases are only for Pulsar's pruning.
                        stats.subscriptions
                                .keySet()
                                .retainAll(log.getSubscriptions().keySet());
                        return stats;
                    })
                    .thenCombine(
                            Snapshots.of(log),
                            (stats, snapshots) -> Segment.of(
                                    segment,
                                    pulsar.getBrokerId(),
                                    new Subscriptions(
                                                    snapshots,
                                                    name -> Snapshots.isWantedByMembers(log, name),
                                                    withHandovers)
                                            .in(stats),
                                    limitsOf(log)))
                    .thenCompose(seen -> request.flag(SAMPLE_BATCHES) && topic.isClassic()
                            ? withMixedBatches(seen, log)
                            : CompletableFuture.completedFuture(seen));
        });
    }

    /** On a scalable topic, Key_Shared is the stream consumer's, and Pulsar routes its batches by their stamps. */
    private static CompletableFuture<Segment> withMixedBatches(Segment seen, Topic log) {
        return seen.subscriptions().stream().anyMatch(TopicStatus.Subscription::isStockKeyShared)
                ? MixedBatches.producerIn(log)
                        .thenApply(producer ->
                                producer.map(seen::withMixedBatchesFrom).orElse(seen))
                : CompletableFuture.completedFuture(seen);
    }

    private static Limits limitsOf(Topic log) {
        Integer ttlSeconds =
                log.getHierarchyTopicPolicies().getMessageTTLInSeconds().get();
        return new Limits(
                ttlSeconds == null || ttlSeconds <= 0 ? null : ttlSeconds,
                quota(log.getBacklogQuota(BacklogQuotaType.destination_storage), BacklogQuota::getLimitSize),
                quota(log.getBacklogQuota(BacklogQuotaType.message_age), BacklogQuota::getLimitTime));
    }

    private static @Nullable Quota quota(@Nullable BacklogQuota quota, ToLongFunction<BacklogQuota> limit) {
        return quota == null || limit.applyAsLong(quota) <= 0
                ? null
                : new Quota(
                        limit.applyAsLong(quota),
                        quota.getPolicy() == BacklogQuota.RetentionPolicy.consumer_backlog_eviction);
    }
}
