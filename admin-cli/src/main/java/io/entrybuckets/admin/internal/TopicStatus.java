package io.entrybuckets.admin.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Objects;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.jspecify.annotations.Nullable;

/** What the tables show of the status route's JSON. Fields that a newer broker adds are ignored. */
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

    record Subscription(
            String name,
            long backlogEntries,
            String dispatch,
            @Nullable String type,
            List<Member> members,
            List<StuckMember> stuckMembers) {
        Subscription {
            stuckMembers = Objects.requireNonNullElse(stuckMembers, List.of());
        }
    }

    record StuckMember(String consumerName, String memberId, long millis) {}

    record Member(String consumerName, @Nullable String memberId, List<Range> ranges, double messagesPerSecond) {}

    record Range(int start, int end) {
        /** Returns the range in hexadecimal, as Pulsar writes it in a segment's name. */
        @Override
        public String toString() {
            return String.format("%04x-%04x", start, end);
        }
    }

    static TopicStatus from(JsonNode json) throws Failure {
        if (!json.isObject()) {
            throw unreadable();
        }
        try {
            return ObjectMapperFactory.getMapper().getObjectMapper().convertValue(json, TopicStatus.class);
        } catch (IllegalArgumentException e) {
            throw unreadable();
        }
    }

    private static Failure unreadable() {
        return new Failure(
                Failure.Kind.FAILED,
                "The answer is not a topic's status: check that the admin URL is a broker's, and that its"
                        + " entry-buckets NAR is this command's version.");
    }
}
