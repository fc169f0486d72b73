package io.entrybuckets.quorum.internal.flow;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.OrderedBucketMerge;
import io.entrybuckets.quorum.internal.merge.Feed;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The subscriber to one source, and its look-ahead. The source's thread fills the ring and the loop empties it;
 * everything else belongs to the loop.
 */
final class Inlet<E> implements Flow.Subscriber<E>, Feed<E> {
    private final Loop loop;
    private final int lookAhead;
    private final AtomicReferenceArray<@Nullable E> ring;
    private final CompletableFuture<Void> streamEnded = new CompletableFuture<>();
    private int writeIndex;
    private int readIndex;
    private int takenSinceRequest;
    private Flow.@Nullable Subscription subscription;
    private Runnable stopSource = () -> {};
    private Optional<Throwable> failure = Optional.empty();
    private boolean ended;
    private boolean stopped;

    /** Set by either thread once an element was lost or made no sense: what follows it must not be read. */
    private volatile boolean broken;

    Inlet(Loop loop, int lookAhead) {
        this.loop = loop;
        this.lookAhead = lookAhead;
        ring = new AtomicReferenceArray<>(lookAhead);
    }

    /** Subscribes, and returns what finishes when both the source's stream and its own future have. */
    CompletableFuture<?> open(Supplier<OrderedBucketMerge.Source<E>> opener) {
        CompletableFuture<?> finished = streamEnded;
        try {
            OrderedBucketMerge.Source<E> source = opener.get();
            stopSource = source.stop();
            finished = streamEnded.thenCompose(any -> source.done().handle((result, ignored) -> true));
            source.elements().subscribe(this);
        } catch (RuntimeException refused) {
            end(Optional.of(refused));
        }
        return finished;
    }

    @Override
    public void onSubscribe(Flow.Subscription offered) {
        requireNonNull(offered);
        loop.execute(() -> {
            if (subscription != null || ended) {
                offered.cancel();
            } else {
                subscription = offered;
                request(lookAhead);
            }
        });
    }

    @Override
    public void onNext(E element) {
        requireNonNull(element);
        if (broken) {
            return;
        }
        if (ring.getAcquire(writeIndex) != null) {
            broken = true;
            loop.execute(() -> fail(new IllegalStateException("The source sent more than was requested")));
            return;
        }
        ring.setRelease(writeIndex, element);
        writeIndex = following(writeIndex);
        loop.signal();
    }

    @Override
    public void onError(Throwable cause) {
        requireNonNull(cause);
        loop.execute(() -> end(Optional.of(cause)));
    }

    @Override
    public void onComplete() {
        loop.execute(() -> end(Optional.empty()));
    }

    @Override
    public @Nullable E poll() {
        E element = broken ? null : ring.getAcquire(readIndex);
        if (element != null) {
            ring.setRelease(readIndex, null);
            readIndex = following(readIndex);
            if (++takenSinceRequest > lookAhead / 2) {
                int taken = takenSinceRequest;
                takenSinceRequest = 0;
                request(taken);
            }
        }
        return element;
    }

    @Override
    public boolean hasEnded() {
        return ended;
    }

    @Override
    public boolean isExhausted() {
        return ended && (broken || ring.getAcquire(readIndex) == null);
    }

    @Override
    public Optional<Throwable> failure() {
        return failure;
    }

    @Override
    public void fail(Throwable cause) {
        broken = true;
        failure = Optional.of(cause);
        cancel();
    }

    @Override
    public void stop() {
        stopped = true;
        stopSource.run();
    }

    boolean isStopped() {
        return stopped;
    }

    /** Drops a bounded amount, and says whether there may be more. */
    boolean drain() {
        int dropped = 0;
        while (dropped < lookAhead && poll() != null) {
            dropped++;
        }
        return dropped == lookAhead;
    }

    void cancel() {
        Flow.Subscription cancelled = subscription;
        end(failure);
        if (cancelled != null) {
            cancelled.cancel();
        }
    }

    private void request(int count) {
        try {
            if (subscription != null) {
                subscription.request(count);
            }
        } catch (RuntimeException refused) {
            fail(refused);
        }
    }

    private void end(Optional<Throwable> cause) {
        if (!ended) {
            ended = true;
            failure = cause;
            subscription = null;
            streamEnded.complete(null);
        }
    }

    private int following(int index) {
        return index + 1 == lookAhead ? 0 : index + 1;
    }
}
