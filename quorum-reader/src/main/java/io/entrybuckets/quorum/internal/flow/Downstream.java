package io.entrybuckets.quorum.internal.flow;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The one subscriber of a publisher, and its demand. Its subscription may be called from any thread. */
final class Downstream<T> implements Flow.Subscription {
    private final Loop loop;
    private final AtomicBoolean attached = new AtomicBoolean();
    private final AtomicLong requested = new AtomicLong();
    private volatile boolean cancelled;
    private Flow.@Nullable Subscriber<? super T> subscriber;
    private long emitted;

    Downstream(Loop loop) {
        this.loop = loop;
    }

    /** Takes the first subscriber, and refuses any other. */
    boolean attach(Flow.Subscriber<? super T> candidate) {
        requireNonNull(candidate);
        if (attached.getAndSet(true)) {
            candidate.onSubscribe(new Downstream<T>(new Loop(() -> false, ignored -> {})));
            candidate.onError(new IllegalStateException("A merge takes one subscriber: build another"));
            return false;
        }
        loop.execute(() -> {
            subscriber = candidate;
            candidate.onSubscribe(this);
        });
        return true;
    }

    @Override
    public void request(long count) {
        if (count < 1) {
            abort(new IllegalArgumentException("Rule 3.9 forbids a non-positive subscription request: " + count));
        } else {
            requested.accumulateAndGet(count, (sum, more) -> sum + more < 0 ? Long.MAX_VALUE : sum + more);
            loop.signal();
        }
    }

    @Override
    public void cancel() {
        cancelled = true;
        loop.execute(() -> subscriber = null);
    }

    /** Fails the subscriber, and then counts as cancelled. */
    void abort(Throwable cause) {
        cancelled = true;
        loop.execute(() -> signalEnd(cause));
    }

    boolean isCancelled() {
        return cancelled;
    }

    boolean hasDemand() {
        return subscriber != null && !cancelled && requested.get() > emitted;
    }

    void emit(T element) {
        emitted++;
        requireNonNull(subscriber).onNext(element);
    }

    /** Completes or fails the subscriber, if there is one by now. */
    void end(@Nullable Throwable failure) {
        if (!cancelled) {
            signalEnd(failure);
        }
    }

    private void signalEnd(@Nullable Throwable failure) {
        Flow.Subscriber<? super T> last = subscriber;
        subscriber = null;
        if (last != null && failure != null) {
            last.onError(failure);
        } else if (last != null) {
            last.onComplete();
        }
    }
}
