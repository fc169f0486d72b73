package io.entrybuckets.client.internal.member.channel;

import io.entrybuckets.proto.internal.Time;

/**
 * How many bytes a member asks one dispatcher for, ahead of its application.
 *
 * <p>A window is all that a round trip can bring, so a distant broker needs a large one. But a lease renewal travels behind the entries. Over a slow link, or to a starved process, a full window takes longer than a
 * lease, and the member would keep having to stop and wait for one. So a lapsed lease shrinks the window, and each prompt
 * renewal at least doubles it, as far as the distance calls for.
 */
public final class PrefetchWindow {
    private static final int MAX_HALVINGS = 6;
    private static final int HALVINGS_PER_LAPSE = 3;
    private static final int MAX_DOUBLINGS = 4;
    private static final long MIN_USUAL_BYTES = 256 * 1024;

    /** A renewal is prompt if it takes less than this part of a lease, so that twice the window is still safe. */
    private static final int PROMPT_DIVISOR = 10;

    /** The round trip that the usual window is meant for. */
    private static final int NEAR_MILLIS = 8;

    /** The segment's share of the consumer's prefetch. */
    private long shareBytes;

    /** That share, or more if it is too small to be of use. Only the share grows, so that many segments cannot add up. */
    private long usualBytes;

    /** Halvings count as negative. */
    private int doublings;

    /** The quickest renewal so far, which has waited least behind entries. */
    private long roundTripMillis = Time.NEVER;

    private boolean growing = true;

    public long bytes() {
        return Math.max(1, doublings < 0 ? usualBytes >> -doublings : Math.max(usualBytes, shareBytes << doublings));
    }

    public void setShare(long bytes) {
        shareBytes = bytes;
        usualBytes = Math.max(bytes, Math.min(MIN_USUAL_BYTES, bytes << MAX_DOUBLINGS));
    }

    /** Whether the next renewal may make it larger than usual, and so should not wait for its turn. */
    public boolean isGrowing() {
        return growing;
    }

    public void onLeaseLapsed() {
        doublings = Math.max(-MAX_HALVINGS, Math.min(doublings, 0) - HALVINGS_PER_LAPSE);
        growing = false;
    }

    public void onRenewed(long tookMillis, int leaseMillis) {
        roundTripMillis = Math.min(roundTripMillis, tookMillis);
        int wanted = Math.min(
                MAX_DOUBLINGS, Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, roundTripMillis / NEAR_MILLIS)));
        boolean prompt = tookMillis < leaseMillis / PROMPT_DIVISOR;
        int steps = doublings >= 0 && 2 * tookMillis < leaseMillis / PROMPT_DIVISOR ? 2 : 1;
        doublings = Math.min(wanted, prompt ? doublings + steps : doublings);
        growing = prompt && doublings > 0 && doublings < wanted;
    }
}
