package io.entrybuckets.broker.internal.members;

import io.entrybuckets.broker.internal.lanes.Proof;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.proto.internal.Time;
import org.jspecify.annotations.Nullable;

/**
 * A member's lease, and its requests for the next. All times are on the member's own clock.
 *
 * <p>A member's gate opens on the ranges that a notice calls finished, and a broker that has been replaced has not heard
 * of a seek that undid them. So the gate may ask for a proof that begins after its request.
 */
final class Lease {
    private record Proving(long askedAtMillis, long ticket) {}

    private long askedAtMillis = Time.NEVER;
    private boolean wantsProof;
    private @Nullable Proving proving;
    private long untilMillis = Time.LONG_AGO;
    private boolean granted;

    void ask(long sentAtMillis, boolean withProof) {
        askedAtMillis = sentAtMillis;
        wantsProof = withProof;
    }

    /** Grants what may be granted now, and returns whether it has. */
    boolean renew(SegmentDispatcher<?> dispatcher, int leaseMillis, long nowMillis) {
        if (askedAtMillis == Time.NEVER && proving == null) {
            return false;
        }
        Proof proof = dispatcher.proof();
        long answeredMillis = Time.NEVER;
        if (proving != null && proof.isGiven(proving.ticket()) && proof.isFresh(nowMillis)) {
            answeredMillis = proving.askedAtMillis();
            proving = null;
        }
        // While no lane is at the end, whatever is called finished will come from a later write anyway.
        boolean needsProof = wantsProof && dispatcher.hasReachedEnd();
        if (askedAtMillis != Time.NEVER && needsProof && proving == null) {
            proving = new Proving(askedAtMillis, proof.request());
            askedAtMillis = Time.NEVER;
        } else if (askedAtMillis != Time.NEVER && !needsProof && proof.isFresh(nowMillis)) {
            answeredMillis = askedAtMillis;
            askedAtMillis = Time.NEVER;
        }
        if (answeredMillis != Time.NEVER) {
            untilMillis = Math.max(untilMillis, answeredMillis + leaseMillis);
            granted = true;
        }
        return answeredMillis != Time.NEVER;
    }

    /** The member has stopped handing over, and is sent no entry until it has asked again and been answered. */
    void end() {
        askedAtMillis = Time.NEVER;
        proving = null;
        granted = false;
    }

    boolean isGranted() {
        return granted;
    }

    long untilMillis() {
        return untilMillis;
    }
}
