package io.entrybuckets.client.internal.member.claims;

import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import org.jspecify.annotations.Nullable;

/**
 * The gate's question to one ancestor: which ranges are finished, as of some time or later?
 *
 * <p>A broker that has been replaced has not heard of a seek, and would give the answer from before it. So the question
 * is a request for a lease with a proof, which only the segment's true owner can grant.
 */
public final class Doubt {
    private long sinceMillis = Time.LONG_AGO;

    /** Every lease that was asked for from then on, until one was granted, was asked for with a proof. */
    private long askedFromMillis = Time.NEVER;

    private long lastRequestAtMillis = Time.LONG_AGO;

    /** Returns when to ask, or {@link Time#NEVER} if the question is not new, or must wait for the answer to the last. */
    public long raise(long millis, @Nullable SegmentNotice last, long nowMillis) {
        if (millis <= sinceMillis || isOpen(last)) {
            return Time.NEVER;
        }
        // It also serves every child that has been met since.
        sinceMillis = Math.max(millis, nowMillis - 1);
        // A notice names its request only by the time.
        askedFromMillis = Math.max(nowMillis, lastRequestAtMillis + 1);
        return askedFromMillis;
    }

    public void onLeaseRequested(long nowMillis) {
        lastRequestAtMillis = nowMillis;
    }

    /** Whether a report must ask for a proof, given the last notice of this session. */
    public boolean isOpen(@Nullable SegmentNotice last) {
        return sinceMillis != Time.LONG_AGO && (last == null || trueAsOfMillis(last) < sinceMillis);
    }

    public long trueAsOfMillis(SegmentNotice notice) {
        return HeldLease.askedAtMillis(notice) < askedFromMillis ? Time.LONG_AGO : sinceMillis;
    }
}
