package io.entrybuckets.broker.internal.pulsar.log;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.EnumSet;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.metadata.api.extended.CreateOption;
import org.jspecify.annotations.Nullable;

/**
 * Brings this broker's view of the metadata store up to date. All of its logs share one round at a time, so the store's
 * load does not grow with their number. For any thread.
 *
 * <p>A round is a sync. ZooKeeper's leader answers that alone, and would do so after it had been frozen and replaced. So
 * when the last write is over a second old, the round is a write, which takes a quorum.
 */
public final class MetadataBarrier {
    private static final String NODES = "/entry-buckets/barriers/";
    private static final int WRITE_INTERVAL_MILLIS = 1_000;

    /** By both clocks, since the steady one may stand still while a machine is suspended. */
    private record Moment(long nanos, long millis) {
        Moment() {
            this(System.nanoTime(), System.currentTimeMillis());
        }

        boolean isRecent() {
            return System.nanoTime() - nanos < MILLISECONDS.toNanos(WRITE_INTERVAL_MILLIS)
                    && System.currentTimeMillis() - millis < WRITE_INTERVAL_MILLIS;
        }
    }

    private final PulsarService pulsar;

    /** The round that has not begun. Guarded by this, as is {@link #running}. */
    private @Nullable CompletableFuture<Void> next;

    private boolean running;

    /** When the last write that succeeded was begun. */
    private volatile @Nullable Moment written;

    public MetadataBarrier(PulsarService pulsar) {
        this.pulsar = pulsar;
    }

    /** Once this completes, an uncached read sees every change that anyone had made before the call. */
    CompletableFuture<Void> pass() {
        CompletableFuture<Void> round;
        boolean idle;
        synchronized (this) {
            round = next == null ? new CompletableFuture<>() : next;
            idle = !running;
            next = idle ? null : round;
            running = true;
        }
        if (idle) {
            run(round);
        }
        return round;
    }

    private void run(CompletableFuture<Void> round) {
        CompletableFuture.completedFuture(NODES + pulsar.getBrokerId())
                .thenCompose(this::syncOrWrite)
                .orTimeout(pulsar.getConfig().getMetadataStoreOperationTimeoutSeconds(), SECONDS)
                .whenComplete((done, failure) -> {
                    CompletableFuture<Void> following = takeNext();
                    if (failure == null) {
                        round.complete(null);
                    } else {
                        round.completeExceptionally(failure);
                    }
                    if (following != null) {
                        pulsar.getExecutor().execute(() -> run(following));
                    }
                });
    }

    private synchronized @Nullable CompletableFuture<Void> takeNext() {
        CompletableFuture<Void> following = next;
        next = null;
        running = following != null;
        return following;
    }

    private CompletableFuture<Void> syncOrWrite(String node) {
        Moment last = written;
        if (last != null && last.isRecent()) {
            return pulsar.getLocalMetadataStore().sync(node);
        }
        Moment begun = new Moment();
        // A standalone's store writes to disk on the caller's thread.
        return CompletableFuture.completedFuture(node)
                .thenComposeAsync(
                        path -> pulsar.getLocalMetadataStore()
                                .put(path, new byte[0], Optional.empty(), EnumSet.of(CreateOption.Ephemeral)),
                        pulsar.getExecutor())
                .thenRun(() -> written = begun);
    }
}
