package io.entrybuckets.client.internal.member.channel;

/**
 * How many bytes a member asks one dispatcher for, ahead of its application.
 *
 * <p>A lease renewal travels behind the entries. Over a slow link, or to a starved process, a full window takes longer than a
 * lease, and the member would keep having to stop and wait for one. So a lapsed lease shrinks the window, and prompt
 * renewals restore it.
 */
public final class PrefetchWindow {
    private static final int MAX_HALVINGS = 6;
    private static final int HALVINGS_PER_LAPSE = 3;

    /** A renewal is prompt if it takes less than this part of a lease, so that twice the window is still safe. */
    private static final int PROMPT_DIVISOR = 10;

    private long fullBytes;
    private int halvings;

    public long bytes() {
        return Math.max(1, fullBytes >> halvings);
    }

    public void setFull(long bytes) {
        fullBytes = bytes;
    }

    public void onLeaseLapsed() {
        halvings = Math.min(MAX_HALVINGS, halvings + HALVINGS_PER_LAPSE);
    }

    public void onRenewed(long tookMillis, int leaseMillis) {
        if (halvings > 0 && tookMillis < leaseMillis / PROMPT_DIVISOR) {
            halvings--;
        }
    }
}
