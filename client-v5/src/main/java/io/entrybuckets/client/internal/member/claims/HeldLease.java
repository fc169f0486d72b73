package io.entrybuckets.client.internal.member.claims;

import io.entrybuckets.proto.internal.RetryDelay;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import org.jspecify.annotations.Nullable;

/** How long a member may hand over one segment's messages, and when it asks for longer. All on the member's clock. */
public final class HeldLease {
    private static final int RENEWALS_PER_LEASE = 5;
    /** Paces the reports that wait for a hello. */
    private final RetryDelay unanswered = new RetryDelay();

    private long untilMillis = Time.LONG_AGO;

    /** The end of the last lease of any session. The dispatcher keeps the member's lanes at least until then. */
    private long heldUntilMillis = Time.NEVER;

    private long renewAtMillis = Time.NEVER;
    private boolean lapseIsKnown;

    /** Until then the lease may be over because the member has rested, which is no trouble. */
    private long excusedUntilMillis = Time.LONG_AGO;

    /** Returns a time after which a notice was written: when its lease was asked for. */
    public static long askedAtMillis(SegmentNotice notice) {
        return notice.leaseUntilMillis() - notice.leaseMillis();
    }

    public boolean isValid(long nowMillis) {
        return nowMillis < untilMillis;
    }

    public boolean wasGranted() {
        return untilMillis != Time.LONG_AGO;
    }

    /** Whether the member's lanes may have gone to another member without its having heard. */
    boolean hasLapsed(long nowMillis) {
        return heldUntilMillis <= nowMillis;
    }

    /** Returns whether the notice has prolonged a lease that was still running. */
    public boolean onNotice(SegmentNotice notice, long nowMillis) {
        unanswered.reset();
        if (!isResting()) {
            renewAtMillis = Math.min(renewAtMillis, nowMillis + notice.leaseMillis() / RENEWALS_PER_LEASE);
        }
        if (nowMillis >= notice.leaseUntilMillis()) {
            return false;
        }
        boolean prolonged = isValid(nowMillis) && untilMillis < notice.leaseUntilMillis();
        untilMillis = notice.leaseUntilMillis();
        heldUntilMillis = untilMillis;
        lapseIsKnown = false;

        excusedUntilMillis = Time.LONG_AGO;
        return prolonged;
    }

    public void end() {
        untilMillis = Time.LONG_AGO;
        excusedUntilMillis = Time.LONG_AGO;
    }

    /** Lets it run out, until the next report. */
    public void rest() {
        excusedUntilMillis = Time.NEVER;
        renewAtMillis = Time.NEVER;
    }

    /** Returns true once for each time that the member is without a lease against its will. */
    public boolean takeLapse(long nowMillis) {
        boolean news = !lapseIsKnown && !isInOrder(nowMillis);
        lapseIsKnown |= news;
        return news;
    }

    public boolean isResting() {
        return excusedUntilMillis == Time.NEVER;
    }

    /** Whether the member has a lease, or lacks one only because it has rested. */
    public boolean isInOrder(long nowMillis) {
        return nowMillis < Math.max(untilMillis, excusedUntilMillis);
    }

    public long renewAtMillis() {
        return renewAtMillis;
    }

    public void renewAt(long millis) {
        renewAtMillis = millis;
    }

    /** Returns whether a report that goes out now asks for a lease, and sets the time of the next. */
    public boolean onReport(@Nullable SegmentNotice last, boolean early, long nowMillis) {
        if (isResting() && last != null) {
            excusedUntilMillis = nowMillis + last.leaseMillis();
        }
        int renewalMillis = last == null ? 2 * unanswered.nextMillis() : last.leaseMillis() / RENEWALS_PER_LEASE;
        // It keeps asking until it is answered, because the broker reads only the newest of several reports.
        boolean asks = last == null || untilMillis - last.leaseMillis() + renewalMillis <= nowMillis || early;
        if (asks || renewAtMillis <= nowMillis) {
            renewAtMillis = nowMillis + renewalMillis;
        }
        return asks;
    }
}
