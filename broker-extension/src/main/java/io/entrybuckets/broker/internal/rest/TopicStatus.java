package io.entrybuckets.broker.internal.rest;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.entrybuckets.proto.HashRange;
import java.util.List;
import org.apache.pulsar.common.scalable.SegmentInfo;
import org.apache.pulsar.common.scalable.SegmentState;
import org.jspecify.annotations.Nullable;

/** The JSON of the status routes. Scripts read it: add fields, and never rename one. docs/admin.md lists them. */
record TopicStatus(String topic, boolean enabled, List<Segment> segments) {

    /**
     * One segment of the layout.
     *
     * @param keyRange its part of the segment ring, the high 16 bits of a key's hash
     * @param error why its owner could not be asked, in which case there is no broker and no subscription
     */
    record Segment(
            long id,
            HashRange keyRange,
            SegmentState state,
            int buckets,
            @Nullable String broker,
            List<Subscription> subscriptions,
            @Nullable String error) {

        static Segment of(SegmentInfo info, String broker, List<Subscription> subscriptions) {
            return new Segment(
                    info.segmentId(), keyRange(info), info.state(), info.bucketCount(), broker, subscriptions, null);
        }

        static Segment unavailable(SegmentInfo info, String error) {
            return new Segment(
                    info.segmentId(), keyRange(info), info.state(), info.bucketCount(), null, List.of(), error);
        }

        private static HashRange keyRange(SegmentInfo info) {
            return new HashRange(info.hashRange().start(), info.hashRange().end());
        }
    }

    /**
     * One subscription to one segment.
     *
     * @param type Pulsar's subscription type, while there is a member
     * @param stuckMembers those of the whole group, listed with the lowest segment, where the coordinator runs
     */
    record Subscription(
            String name,
            long backlogEntries,
            Dispatch dispatch,
            @Nullable String type,
            List<Member> members,
            List<StuckMember> stuckMembers) {}

    /** A member whose application has had messages waiting for this long, and has not asked for one. */
    record StuckMember(String consumerName, @Nullable String memberId, long millis) {}

    /** Whose dispatcher serves a subscription. It follows from who is connected, and may be either the next time. */
    enum Dispatch {
        @JsonProperty("entry-buckets")
        ENTRY_BUCKETS,
        @JsonProperty("stock")
        STOCK,
        @JsonProperty("none")
        NONE
    }

    /**
     * One consumer of one segment.
     *
     * @param memberId absent for a stock consumer
     * @param ranges its part of the bucket ring, the low 16 bits of a key's hash
     */
    record Member(String consumerName, @Nullable String memberId, List<HashRange> ranges, double messagesPerSecond) {}
}
