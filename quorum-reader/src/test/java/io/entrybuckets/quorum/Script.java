package io.entrybuckets.quorum;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/** A publisher that a test drives by hand, on one thread. It keeps to the demand that it is given. */
final class Script<T> implements Flow.Publisher<T>, Flow.Subscription {
    final Deque<T> unsent = new ArrayDeque<>();
    final CompletableFuture<Void> done = new CompletableFuture<>();
    Flow.Subscriber<? super T> subscriber;
    long demand;
    long sent;
    int stops;
    boolean cancelled;
    boolean ended;

    OrderedBucketMerge.Source<T> asSource() {
        return new OrderedBucketMerge.Source<>(this, () -> stops++, done);
    }

    @SafeVarargs
    final void send(T... elements) {
        unsent.addAll(List.of(elements));
        flush();
    }

    void complete() {
        ended = true;
        subscriber.onComplete();
    }

    void fail(Throwable cause) {
        ended = true;
        subscriber.onError(cause);
    }

    @Override
    public void subscribe(Flow.Subscriber<? super T> only) {
        subscriber = only;
        only.onSubscribe(this);
    }

    @Override
    public void request(long count) {
        demand += count;
        flush();
    }

    @Override
    public void cancel() {
        cancelled = true;
    }

    private void flush() {
        while (demand > 0 && !unsent.isEmpty() && !cancelled && !ended) {
            demand--;
            sent++;
            subscriber.onNext(unsent.remove());
        }
    }
}
