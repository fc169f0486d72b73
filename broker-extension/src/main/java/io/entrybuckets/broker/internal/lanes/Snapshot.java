package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an operator sees of one subscription on one segment, at one moment. Member ids are as logs show them.
 *
 * @param members those that are connected to this segment's dispatcher
 * @param group every member of the subscription; empty except on the anchor
 * @param lanes the whole ring, in order
 * @param handovers the last few, newest first
 */
public record Snapshot(
        String subscription,
        List<Member> members,
        List<GroupMember> group,
        List<Lane> lanes,
        List<Handover> handovers,
        SlowPath slowPath,
        Counters counters,
        long windowBytes) {

    /**
     * One member's consumer on this segment.
     *
     * @param type the subscription type that it asked for: Exclusive or Key_Shared
     * @param messagesPerSecond what it was sent in the last seconds, counting the whole of an entry that it shares
     */
    public record Member(String id, String consumerName, String type, double messagesPerSecond) {}

    /**
     * One member as the coordinator knows it.
     *
     * @param stuckMillis for how long its application has left messages waiting; 0 for less than a lease
     */
    public record GroupMember(String id, String consumerName, long stuckMillis) {}

    /**
     * A range of the ring with one owner, watermark and reason.
     *
     * @param nextOwner the member that waits for it: in a handover, or at the gate
     * @param watermark its first unacknowledged message is the first of its range at or after this point
     * @param lagMessages an estimate of its own unacknowledged messages
     * @param lagMillis an estimate of the age of the oldest, by its publish time; null if storage did not answer
     * @param backlogEntries exactly how many entries follow its watermark, whichever lane they are for
     */
    public record Lane(
            HashRange range,
            @Nullable String owner,
            @Nullable String nextOwner,
            Offset watermark,
            long lagMessages,
            @Nullable Long lagMillis,
            long backlogEntries,
            Reason reason,
            @Nullable Retry retry) {}

    /** Why a lane waits, if it does. */
    public enum Reason {
        FLOWING,
        /** The segment is sealed, and the lane is acknowledged to its end. */
        DONE,
        /** The owner has no room: its prefetch, its connection or a dispatch rate limit is full. */
        NO_PERMITS,
        /** The owner has room, and has had messages for a lease without acknowledging any. */
        NO_ACK,
        /** It is changing owner, or waits for the outcome of its last owner's transaction. */
        HANDOVER,
        /** A parent segment has not finished with these hashes. */
        GATE,
        /** Its first message has failed, and is not due again yet. */
        RETRY,
        /** Nobody owns it, or its owner is not connected. */
        NO_OWNER
    }

    /** How often the message that holds a lane up has failed, and when it comes again. */
    public record Retry(int failures, long dueInMillis) {}

    /**
     * Ranges that have gone to a member.
     *
     * @param atMillis when, in milliseconds since 1970
     * @param from null if nobody has owned them since the segment was loaded
     * @param fromName null also if that member is no longer known, as is {@code toName}
     * @param millis from when the dispatcher stopped them until it granted them
     */
    public record Handover(
            long atMillis,
            List<HashRange> ranges,
            @Nullable String from,
            @Nullable String fromName,
            String to,
            @Nullable String toName,
            Cause cause,
            long millis) {}

    /** Why ranges were free for a new owner. */
    public enum Cause {
        /** They had had no owner. */
        FIRST_OWNER,
        /** They were assigned elsewhere, and the owner acknowledged what it had. */
        REASSIGNED,
        /** The owner closed its consumer, or was refused. */
        LEFT,
        /** The owner's connection ended, and it did not come back in time. */
        DISCONNECTED,
        /** The owner was connected, and silent for a lease. */
        LEASE_LOST,
        /** The owner did not acknowledge within the revoke deadline. */
        REVOKE_DEADLINE
    }

    /**
     * The entries that were read in the last one to two minutes, and those of them that went to several owners.
     *
     * @param producers the few that wrote most of the latter, worst first
     */
    public record SlowPath(long entries, long slowEntries, List<Producer> producers) {}

    public record Producer(String name, long slowEntries) {}

    /**
     * Totals since this broker loaded the segment.
     *
     * @param handovers by every cause but {@link Cause#FIRST_OWNER}
     * @param leaseLosses how often a member lost its lanes by falling silent
     * @param entries those read from the log, each once
     * @param delayedMessages those that asked for a later delivery, which an ordered stream does not honour
     */
    public record Counters(
            Map<Cause, Long> handovers,
            long handoverMillis,
            long leaseLosses,
            long catchUpReads,
            long catchUpEntries,
            long entries,
            long slowEntries,
            long delayedMessages) {}
}
