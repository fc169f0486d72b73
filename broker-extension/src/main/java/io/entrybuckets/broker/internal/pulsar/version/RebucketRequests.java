package io.entrybuckets.broker.internal.pulsar.version;

import io.entrybuckets.broker.internal.pulsar.catalog.Admin;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.ServiceConfiguration;
import org.apache.pulsar.broker.resources.PulsarResources;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.broker.service.scalable.AutoScaleConfig;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.AutoScalePolicyOverride;
import org.apache.pulsar.common.scalable.SegmentInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks Pulsar for more buckets, as its auto-scaler would if it counted our members, and within the same policy. */
final class RebucketRequests {
    private static final Logger LOG = LoggerFactory.getLogger(RebucketRequests.class);

    private RebucketRequests() {}

    static void request(PulsarService pulsar, TopicName topic, long segmentId, int buckets) {
        PulsarResources resources = pulsar.getPulsarResources();
        resources
                .getScalableTopicResources()
                .getScalableTopicMetadataAsync(topic)
                .thenCombine(
                        resources.getNamespaceResources().getPoliciesAsync(topic.getNamespaceObject()),
                        (metadata, namespace) -> metadata.isPresent()
                                && isAllowed(
                                        pulsar.getConfig(),
                                        namespace
                                                .map(policies -> policies.scalableTopicAutoScalePolicy)
                                                .orElse(null),
                                        metadata.get(),
                                        segmentId))
                .thenCompose(allowed ->
                        allowed ? rebucket(pulsar, topic, segmentId, buckets) : CompletableFuture.completedFuture(null))
                .exceptionally(error -> {
                    LOG.warn("[{}] Cannot rebucket segment {}: {}", topic, segmentId, error.toString());
                    return null;
                });
    }

    private static boolean isAllowed(
            ServiceConfiguration conf,
            @Nullable AutoScalePolicyOverride namespacePolicy,
            ScalableTopicMetadata topic,
            long segmentId) {
        AutoScaleConfig policy = AutoScaleConfig.resolve(conf, namespacePolicy, topic.getAutoScalePolicy());
        SegmentInfo segment = topic.getSegments().get(segmentId);
        return policy.enabled()
                && segment != null
                && segment.isActive()
                && System.currentTimeMillis() - segment.createdAtMs()
                        >= policy.rebucketCooldown().toMillis();
    }

    private static CompletableFuture<Void> rebucket(
            PulsarService pulsar, TopicName topic, long segmentId, int buckets) {
        LOG.info("[{}] Members outnumber buckets: rebucketing segment {} to {}", topic, segmentId, buckets);
        return Admin.call(
                pulsar, admin -> admin.scalableTopics().rebucketSegmentAsync(topic.toString(), segmentId, buckets));
    }
}
