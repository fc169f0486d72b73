package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.lanes.Snapshot;
import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.KeyHash;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.pulsar.broker.PulsarService;
import org.jspecify.annotations.Nullable;

/** Says where a key is, who has it, and why it waits. */
record LocateHandler(PulsarService pulsar) {
    /** The JSON. {@code hash} is the key's place on the bucket ring. */
    record Located(String topic, String key, int hash, List<Place> segments) {}

    /** One of the key's segments. {@code routedBy} is set for one of several partitions. */
    record Place(
            long id,
            TopicStatus.State state,
            HashRange bucket,
            @Nullable String routedBy,
            @Nullable String broker,
            List<Holder> subscriptions,
            @Nullable String error) {}

    /** The key's lane in one of our subscriptions, and the consumer names of the members that it mentions. */
    record Holder(
            String name,
            Snapshot.Lane lane,
            @Nullable String ownerName,
            @Nullable String nextOwnerName) {}

    CompletableFuture<Reply> locate(TopicLayout topic, Request request) {
        String key = request.required("key");
        int hash = KeyHash.of(key);
        Optional<String> only = request.parameter("subscription");
        return Futures.all(KeyPlaces.of(topic, request).stream()
                        .map(place -> new TopicStatusHandler(pulsar)
                                .describe(topic, place.segment(), request)
                                .thenApply(seen -> new Place(
                                        seen.id(),
                                        seen.state(),
                                        place.segment().bucketAt(hash),
                                        place.routedBy(),
                                        seen.broker(),
                                        seen.subscriptions().stream()
                                                .filter(subscription -> only.map(subscription.name()::equals)
                                                        .orElse(true))
                                                .flatMap(subscription -> holder(subscription, hash))
                                                .toList(),
                                        seen.error())))
                        .toList())
                .thenApply(places -> Reply.json(new Located(topic.name().toString(), key, hash, places)));
    }

    private static Stream<Holder> holder(TopicStatus.Subscription subscription, int hash) {
        return subscription
                .eachLane()
                .filter(lane -> lane.range().contains(KeyHash.routed(hash)))
                .map(lane -> new Holder(
                        subscription.name(),
                        lane,
                        nameOf(lane.owner(), subscription),
                        nameOf(lane.nextOwner(), subscription)));
    }

    private static @Nullable String nameOf(@Nullable String memberId, TopicStatus.Subscription subscription) {
        return subscription.members().stream()
                .filter(member -> memberId != null && memberId.equals(member.memberId()))
                .map(TopicStatus.Member::consumerName)
                .findAny()
                .orElse(null);
    }
}
