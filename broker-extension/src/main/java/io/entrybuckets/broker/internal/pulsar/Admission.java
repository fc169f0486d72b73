package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarServerException;
import org.apache.pulsar.broker.resources.ScalableTopicMetadata;
import org.apache.pulsar.broker.resources.ScalableTopicResources;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.client.admin.ScalableTopics;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;
import org.apache.pulsar.common.scalable.SegmentInfo;
import org.apache.pulsar.common.scalable.SegmentTopicName;
import org.apache.pulsar.common.util.FutureUtil;

/**
 * Decides whether a member may attach to a segment, and registers a new subscription with Pulsar before its first read.
 * Pulsar prunes a sealed segment, backlog and all, unless a registered subscription still needs it.
 */
final class Admission {
    /** A lone member opens a consumer on each. Pulsar's own limit on active segments is 64 by default. */
    private static final int MAX_SEGMENTS = 4_096;

    private final Plugin plugin;
    private final TopicName topic;

    /** Registrations in flight, by subscription. Guarded by this. */
    private final Map<String, CompletableFuture<Void>> registering = new HashMap<>();

    Admission(Plugin plugin, TopicName topic) {
        this.plugin = plugin;
        this.topic = topic;
    }

    static <T> CompletableFuture<T> refuse(String reason) {
        return CompletableFuture.failedFuture(
                new BrokerServiceException.NotAllowedException(new Refusal(reason).asErrorText()));
    }

    static <T> CompletableFuture<T> refuse(MalformedException fault) {
        return refuse(because(fault));
    }

    static String because(MalformedException fault) {
        return "the consumer sent a " + fault.getMessage() + ". Nothing was acknowledged. Consume through"
                + " EntryBuckets.builder(), of the same release as the NAR";
    }

    static String notEnabled(TopicName topic) {
        return topic + " is not enabled. Run: pulsar-admin entry-buckets enable " + topic;
    }

    CompletableFuture<Void> admit(SubscriptionOption option) {
        if (plugin.settingsFault() != null) {
            return refuse("broker " + plugin.pulsar().getBrokerId() + " has a bad setting: " + plugin.settingsFault());
        }
        Identity identity;
        try {
            identity = Identity.from(option.getMetadata());
        } catch (MalformedException e) {
            return refuse(e);
        }
        boolean control = identity.role() == Identity.Role.CONTROL;
        return metadata(control).thenCompose(found -> {
            if (found.isEmpty()) {
                return CompletableFuture.failedFuture(
                        new BrokerServiceException.TopicNotFoundException(topic + " does not exist"));
            } else if (!OptIn.isEnabled(found.get())) {
                return refuse(notEnabled(topic));
            } else if (found.get().getSegments().values().stream().anyMatch(SegmentInfo::isLegacy)) {
                return refuse(topic + " still has partitions of a classic topic, which are not supported yet."
                        + " Drain them with stock consumers first");
            }
            if (control && found.get().getSegments().size() > MAX_SEGMENTS) {
                return refuse(topic + " has " + found.get().getSegments().size()
                        + " segments, active and sealed, and the limit is " + MAX_SEGMENTS
                        + ". Merge some, or shorten its retention so that sealed ones are pruned");
            }
            return control
                    ? registerOnce(option.getSubscriptionName(), identity.startAtLatest(), found.get())
                    : CompletableFuture.completedFuture(null);
        });
    }

    /** The cache is good enough to say yes to a member that the coordinator has admitted; a no is always fresh. */
    private CompletableFuture<Optional<ScalableTopicMetadata>> metadata(boolean fresh) {
        return resources()
                .getScalableTopicMetadataAsync(topic, fresh)
                .thenCompose(found -> fresh || found.filter(OptIn::isEnabled).isPresent()
                        ? CompletableFuture.completedFuture(found.filter(metadata -> !metadata.isDeleted()))
                        : metadata(true));
    }

    private synchronized CompletableFuture<Void> registerOnce(
            String subscription, boolean startAtLatest, ScalableTopicMetadata metadata) {
        CompletableFuture<Void> registration = registering.get(subscription);
        if (registration == null) {
            registration = resources()
                    .subscriptionExistsAsync(topic, subscription)
                    .thenCompose(exists -> exists
                            ? CompletableFuture.completedFuture(null)
                            : register(subscription, startAtLatest, metadata));
            registering.put(subscription, registration);
            registration.whenComplete((done, error) -> forget(subscription));
        }
        return registration;
    }

    private synchronized void forget(String subscription) {
        registering.remove(subscription);
    }

    private CompletableFuture<Void> register(
            String subscription, boolean startAtLatest, ScalableTopicMetadata metadata) {
        ScalableTopics admin;
        try {
            admin = plugin.pulsar().getAdminClient().scalableTopics();
        } catch (PulsarServerException e) {
            return CompletableFuture.failedFuture(e);
        }
        return plugin.pulsar()
                .getBrokerService()
                .isAllowAutoSubscriptionCreationAsync(topic)
                .thenCompose(allowed -> {
                    if (!allowed) {
                        return refuse(
                                "subscription " + subscription + " does not exist, and this namespace creates none by"
                                        + " itself. Create it first, as a stream subscription");
                    }
                    List<CompletableFuture<Void>> cursors = new ArrayList<>();
                    for (SegmentInfo segment : metadata.getSegments().values()) {
                        String name = SegmentTopicName.backingTopicName(topic, segment);
                        cursors.add(createCursor(admin, name, subscription, startAtLatest));
                    }
                    return FutureUtil.waitForAll(cursors)
                            .thenCompose(created -> admin.createSubscriptionAsync(
                                    topic.toString(), subscription, ScalableSubscriptionType.STREAM));
                });
    }

    /** A cursor that exists keeps its place. Pulsar creates one at the earliest message, so "latest" is ours to apply. */
    private static CompletableFuture<Void> createCursor(
            ScalableTopics admin, String segment, String subscription, boolean startAtLatest) {
        return admin.getSegmentSubscriptionBacklogAsync(segment, subscription)
                .<Void>thenApply(backlog -> null)
                .exceptionallyCompose(error -> {
                    if (!(FutureUtil.unwrapCompletionException(error)
                            instanceof PulsarAdminException.NotFoundException)) {
                        return CompletableFuture.failedFuture(error);
                    }
                    CompletableFuture<Void> created = admin.createSegmentSubscriptionAsync(segment, subscription);
                    return startAtLatest
                            ? created.thenCompose(
                                    done -> admin.clearSegmentSubscriptionBacklogAsync(segment, subscription))
                            : created;
                });
    }

    private ScalableTopicResources resources() {
        return plugin.pulsar().getPulsarResources().getScalableTopicResources();
    }
}
