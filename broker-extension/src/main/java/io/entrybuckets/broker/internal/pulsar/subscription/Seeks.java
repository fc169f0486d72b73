package io.entrybuckets.broker.internal.pulsar.subscription;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Keeps a skip apart from the seeks of its subscription. A skip acknowledges a hash up to a message, and stores where
 * the lanes stand. Across a seek, either would discard what the seek has brought back.
 */
public final class Seeks {
    /** The subscription's, under which a skip starts. */
    private final Object monitor;

    private long ended;
    private int running;

    public Seeks(Object monitor) {
        this.monitor = monitor;
    }

    CompletableFuture<Void> run(Supplier<CompletableFuture<Void>> seek) {
        synchronized (monitor) {
            running++;
        }
        return CompletableFuture.completedFuture(seek)
                .thenCompose(Supplier::get)
                .whenComplete((done, failure) -> {
                    synchronized (monitor) {
                        running--;
                        ended++;
                    }
                });
    }

    /** Returns what to give {@link #unlessSince}. */
    public long mark() {
        synchronized (monitor) {
            return ended;
        }
    }

    /** Starts a skip, if no seek has run at any moment since the mark. */
    public <T> T unlessSince(long mark, Supplier<T> skip) {
        synchronized (monitor) {
            if (running > 0 || ended != mark) {
                throw new Refused("A seek has moved the subscription, so nothing was skipped: peek again.");
            }
            return skip.get();
        }
    }
}
