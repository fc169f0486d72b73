package io.entrybuckets.broker.internal.rest;

import io.entrybuckets.broker.internal.rest.TopicStatus.Dispatch;
import io.entrybuckets.broker.internal.rest.TopicStatus.Member;
import io.entrybuckets.broker.internal.rest.TopicStatus.Subscription;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.pulsar.common.policies.data.ConsumerStats;
import org.apache.pulsar.common.policies.data.SubscriptionStats;
import org.apache.pulsar.common.policies.data.TopicStats;

/** Reads subscriptions and their members out of Pulsar's stats for one segment. */
final class Subscriptions {
    private static final Comparator<Member> BY_FIRST_HASH = Comparator.comparingInt(
                    (Member member) -> member.ranges().isEmpty()
                            ? Integer.MAX_VALUE
                            : member.ranges().get(0).start())
            .thenComparing(Member::consumerName);

    private Subscriptions() {}

    static List<Subscription> in(TopicStats segment) {
        return segment.getSubscriptions().entrySet().stream()
                .map(entry -> subscription(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparing(Subscription::name))
                .toList();
    }

    private static Subscription subscription(String name, SubscriptionStats stats) {
        List<Member> members = stats.getConsumers().stream()
                .filter(consumer -> !isControl(consumer))
                .map(Subscriptions::member)
                .sorted(BY_FIRST_HASH)
                .toList();
        String type = members.isEmpty() ? null : stats.getType();
        List<TopicStatus.StuckMember> stuck = stats.getConsumers().stream()
                .filter(consumer ->
                        isControl(consumer) && consumer.getMetadata().containsKey(Stuck.PROPERTY))
                .map(consumer -> new TopicStatus.StuckMember(
                        consumer.getConsumerName(),
                        consumer.getMetadata().get(Identity.MEMBER),
                        NumberUtils.toLong(consumer.getMetadata().get(Stuck.PROPERTY))))
                .toList();
        return new Subscription(name, stats.getMsgBacklog(), dispatch(stats), type, members, stuck);
    }

    private static Dispatch dispatch(SubscriptionStats stats) {
        if (stats.getConsumers().isEmpty()) {
            return Dispatch.NONE;
        }
        boolean ours = stats.getConsumers().stream().anyMatch(consumer -> Identity.isIn(consumer.getMetadata()));
        return ours ? Dispatch.ENTRY_BUCKETS : Dispatch.STOCK;
    }

    private static boolean isControl(ConsumerStats consumer) {
        return Identity.isIn(consumer.getMetadata())
                && Identity.Role.CONTROL.name().equals(consumer.getMetadata().get(Identity.ROLE));
    }

    private static Member member(ConsumerStats consumer) {
        Map<String, String> properties = Objects.requireNonNullElse(consumer.getMetadata(), Map.of());
        List<int[]> ranges = Objects.requireNonNullElse(consumer.getKeyHashRangeArrays(), List.of());
        return new Member(
                Objects.requireNonNullElse(consumer.getConsumerName(), ""),
                properties.get(Identity.MEMBER),
                ranges.stream()
                        // A stock consumer may declare ranges that reach past the ring; no key hashes there.
                        .filter(range -> range[0] <= HashRange.MAX_HASH && range[1] >= 0)
                        .map(range -> new HashRange(Math.max(range[0], 0), Math.min(range[1], HashRange.MAX_HASH)))
                        .sorted(Comparator.comparingInt(HashRange::start))
                        .toList(),
                consumer.getMsgRateOut());
    }
}
