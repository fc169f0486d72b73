package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.terminal.Failure;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the commands use of the status route's JSON. Fields that a newer broker adds are ignored. */
record TopicStatus(String topic, boolean enabled, List<Segment> segments) {
    TopicStatus {
        Objects.requireNonNull(topic);
        segments = List.copyOf(segments);
    }

    record Segment(
            long id,
            Range keyRange,
            String state,
            int buckets,
            @Nullable String broker,
            List<Subscription> subscriptions,
            @Nullable String error) {}

    /** One that is not ours has no group and no lanes. */
    record Subscription(
            String name,
            long backlogEntries,
            String dispatch,
            @Nullable String type,
            List<Member> members,
            List<GroupMember> group,
            List<Lane> lanes,
            @Nullable SlowPath slowPath,
            @Nullable Counters counters) {
        Subscription {
            group = Objects.requireNonNullElse(group, List.of());
            lanes = Objects.requireNonNullElse(lanes, List.of());
        }
    }

    record GroupMember(String id, String consumerName, long stuckMillis) {}

    record Member(
            String consumerName,
            @Nullable String memberId,
            @Nullable String type,
            List<Range> ranges,
            double messagesPerSecond) {}

    record Lane(
            Range range,
            @Nullable String owner,
            long lagMessages,
            @Nullable Long lagMillis,
            String reason,
            @Nullable Retry retry) {
        boolean waits() {
            return !reason.equals("FLOWING") && !reason.equals("DONE");
        }

        String why() {
            return Words.of(reason)
                    + (retry == null ? "" : " " + retry.failures() + ", in " + Words.age(retry.dueInMillis()));
        }
    }

    record Retry(int failures, long dueInMillis) {}

    record SlowPath(long entries, long slowEntries, List<Producer> producers) {}

    record Producer(String name) {}

    record Counters(long delayedMessages) {}

    record Range(int start, int end) {
        /** Returns the range in hexadecimal, as Pulsar writes it in a segment's name. */
        @Override
        public String toString() {
            return String.format("%04x-%04x", start, end);
        }
    }

    static TopicStatus from(JsonNode json) throws Failure {
        return Broker.read(json, TopicStatus.class, "a topic's status");
    }

    List<String> ourSubscriptions() {
        return allParts()
                .filter(part -> !part.lanes().isEmpty())
                .map(Subscription::name)
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns a subscription as each segment has it. */
    List<Subscription> partsOf(String subscription) {
        return allParts().filter(part -> part.name().equals(subscription)).toList();
    }

    /** Returns about how many messages wait in some of a subscription's lanes. */
    long waitingIn(String subscription, Predicate<Lane> which) {
        return partsOf(subscription).stream()
                .flatMap(part -> part.lanes().stream())
                .filter(which)
                .mapToLong(Lane::lagMessages)
                .sum();
    }

    List<GroupMember> groupOf(String subscription) {
        return partsOf(subscription).stream()
                .flatMap(part -> part.group().stream())
                .toList();
    }

    void requireComplete() throws Failure {
        for (Segment segment : segments) {
            requireAnswered(segment.id(), segment.error());
        }
    }

    static void requireAnswered(long segmentId, @Nullable String error) throws Failure {
        if (error != null) {
            throw new Failure(Failure.Kind.INCOMPLETE, "Segment " + segmentId + ": " + error);
        }
    }

    private Stream<Subscription> allParts() {
        return segments.stream().flatMap(segment -> segment.subscriptions().stream());
    }
}
