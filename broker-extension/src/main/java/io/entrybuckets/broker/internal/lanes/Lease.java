package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Time;

/**
 * A member's lease, and its requests for the next. All times are on the member's own clock.
 *
 * <p>A member's gate opens on the ranges that a notice calls finished, and a broker that has been replaced has not heard
 * of a seek that undid them. So the gate asks for a proof: a write that begins after the request, which such a broker
 * cannot make.
 */
final class Lease {
    private long askedAtMillis = Time.NEVER;

    /** The request that the write in flight will answer. */
    private long provingAtMillis = Time.NEVER;

    private long untilMillis = Time.LONG_AGO;
    private boolean wantsProof;
    private boolean granted;

    void ask(long sentAtMillis, boolean withProof) {
        askedAtMillis = sentAtMillis;
        wantsProof = withProof;
    }

    boolean wantsProof() {
        return wantsProof;
    }

    /** Whether a request waits, and no write is under way for it. */
    boolean isAsked() {
        return askedAtMillis != Time.NEVER;
    }

    void grant(int leaseMillis) {
        extend(askedAtMillis + leaseMillis);
        askedAtMillis = Time.NEVER;
    }

    void onWriteBegun() {
        provingAtMillis = askedAtMillis;
        askedAtMillis = Time.NEVER;
    }

    /** Returns whether the write has granted a lease. */
    boolean onWriteEnded(boolean proves, int leaseMillis) {
        boolean grants = proves && provingAtMillis != Time.NEVER;
        if (grants) {
            extend(provingAtMillis + leaseMillis);
        } else if (!isAsked()) {
            askedAtMillis = provingAtMillis;
        }
        provingAtMillis = Time.NEVER;
        return grants;
    }

    /** The member has stopped handing over, and is sent no entry until it has asked again and been answered. */
    void end() {
        askedAtMillis = Time.NEVER;
        provingAtMillis = Time.NEVER;
        granted = false;
    }

    boolean isGranted() {
        return granted;
    }

    long untilMillis() {
        return untilMillis;
    }

    private void extend(long millis) {
        untilMillis = Math.max(untilMillis, millis);
        granted = true;
    }
}
