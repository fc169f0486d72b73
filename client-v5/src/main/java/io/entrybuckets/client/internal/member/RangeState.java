package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Ranges;

/**
 * What a member knows of some of its ranges in one segment.
 *
 * @param backlogEntries the segment's entries after the member's lowest watermark there, for any key
 */
public record RangeState(long segmentId, Ranges ranges, Reason reason, long backlogEntries) {
    /** The public status has the same names, and explains them. */
    public enum Reason {
        FLOWING,
        NO_BROKER,
        NO_LEASE,
        GATE,
        HANDOVER,
        RETRY,
        REVOKING
    }
}
