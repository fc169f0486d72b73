package io.entrybuckets.client.internal.member.channel;

/** One session's flow control: how many bytes the dispatcher may send, and the permits that Pulsar wants beside that. */
public final class Credit {
    /** Permits are ample: it is the bytes that bound the prefetch. */
    private static final int PERMITS = 1 << 16;

    public final PrefetchWindow window = new PrefetchWindow();
    private final Channel channel;
    private long receivedBytes;
    private long consumedBytes;
    private long grantedBytes;
    private int permitsOwed;

    public Credit(Channel channel) {
        this.channel = channel;
    }

    /** Permits belong to a connection, and so outlive a session. */
    public void onNewConnection() {
        permitsOwed = 0;
        channel.permit(PERMITS);
    }

    public void onNewSession() {
        receivedBytes = 0;
        consumedBytes = 0;
    }

    public void onReceived(long cost) {
        receivedBytes += cost;
    }

    public void giveBack(int messages, long cost) {
        consumedBytes += cost;
        permitsOwed += messages;
        if (permitsOwed >= PERMITS / 4) {
            channel.permit(permitsOwed);
            permitsOwed = 0;
        }
    }

    /** Returns the total that the dispatcher may have sent in this session, for a report. */
    public long grant() {
        grantedBytes = consumedBytes + window.bytes();
        return grantedBytes;
    }

    public boolean isHalfSpent() {
        return consumedBytes + window.bytes() / 2 >= grantedBytes;
    }

    /** Whether the broker is waiting for the application to take something before it sends more. */
    public boolean isFull() {
        return receivedBytes >= grantedBytes && receivedBytes > consumedBytes;
    }

    /** Whether so much is prefetched that more may be held back. Credit is renewed at half the window. */
    public boolean mayHaveBacklog() {
        return receivedBytes - consumedBytes >= window.bytes() / 4;
    }
}
