package io.entrybuckets.broker.internal.reads;

/** The heap that all key indexes of a broker may take together. For any thread. */
public final class IndexBudget {
    private final long limitBytes;

    /** Guarded by this. */
    private long usedBytes;

    public IndexBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    synchronized boolean tryTake(long bytes) {
        boolean fits = usedBytes + bytes <= limitBytes;
        usedBytes += fits ? bytes : 0;
        return fits;
    }

    synchronized void giveBack(long bytes) {
        usedBytes -= bytes;
    }

    public synchronized long usedBytes() {
        return usedBytes;
    }
}
