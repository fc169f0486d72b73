package io.entrybuckets.quorum.internal.flow;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.MergeEvent;
import io.entrybuckets.quorum.OrderedBucketMerge;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.internal.merge.Feed;
import io.entrybuckets.quorum.internal.merge.MergeSettings;
import io.entrybuckets.quorum.internal.merge.MergeState;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** Runs a {@link MergeState} between its configurations, its sources and its subscriber. The loop owns all state. */
public final class MergeProcessor<S, E> implements OrderedBucketMerge<S, E> {
    /** No configuration is pulled while this many sources have been opened and have not finished. */
    static final int MAX_UNFINISHED_SOURCES = 1_024;

    private final Loop loop = new Loop(this::work, this::abort);
    private final CompletableFuture<Void> completion = new CompletableFuture<>();
    private final Set<Inlet<E>> unfinished = new LinkedHashSet<>();
    private final List<Inlet<E>> draining = new ArrayList<>();
    private final Opener<S, E> opener;
    private final int lookAhead;
    private final Executor timer;
    private final MergeState<S, E> state;
    private final Downstream<MergeEvent<E>> downstream = new Downstream<>(loop);

    private Flow.@Nullable Subscription configurations;
    private boolean configurationRequested;
    private boolean inputEnded;
    private @Nullable Throwable inputFailure;
    private boolean cancelled;
    private @Nullable Throwable bug;

    /** The timer runs each task a tick later: see {@link MergeState#TICKS_PER_STALL}. */
    public MergeProcessor(Opener<S, E> opener, MergeSettings<E> settings, Executor timer) {
        this.opener = opener;
        this.lookAhead = settings.lookAhead();
        this.timer = timer;
        state = new MergeState<>(settings, this::open);
    }

    @Override
    public CompletionStage<Void> completion() {
        return completion.minimalCompletionStage();
    }

    @Override
    public void subscribe(Flow.Subscriber<? super MergeEvent<E>> subscriber) {
        if (downstream.attach(subscriber)) {
            scheduleTick();
        }
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        requireNonNull(subscription);
        loop.execute(() -> {
            if (configurations != null || inputEnded) {
                subscription.cancel();
            } else {
                configurations = subscription;
            }
        });
    }

    @Override
    public void onNext(Quorum<S> quorum) {
        requireNonNull(quorum);
        loop.execute(() -> {
            configurationRequested = false;
            if (!inputEnded) {
                state.configure(quorum);
                noteStopped();
            }
        });
    }

    @Override
    public void onError(Throwable failure) {
        requireNonNull(failure);
        loop.execute(() -> endInput(failure));
    }

    @Override
    public void onComplete() {
        loop.execute(() -> endInput(null));
    }

    private Feed<E> open(String name, S settings, long afterOffset) {
        Inlet<E> inlet = new Inlet<>(loop, lookAhead);
        unfinished.add(inlet);
        inlet.open(() -> opener.open(name, settings, afterOffset))
                .whenComplete((any, ignored) -> loop.execute(() -> unfinished.remove(inlet)));
        return inlet;
    }

    private void endInput(@Nullable Throwable failure) {
        if (!inputEnded) {
            inputEnded = true;
            inputFailure = failure;
            configurations = null;
            state.stopAll();
            noteStopped();
        }
    }

    private void noteStopped() {
        draining.clear();
        unfinished.stream().filter(Inlet::isStopped).forEach(draining::add);
    }

    private boolean work() {
        if (downstream.isCancelled() && !cancelled) {
            cancelEverything();
        }
        boolean more = drain();
        more |= deliver();
        pullConfiguration();
        if (inputEnded) {
            finish();
        }
        return more;
    }

    private boolean drain() {
        if (draining.isEmpty()) {
            return false;
        }
        draining.removeIf(Inlet::hasEnded);
        boolean more = false;
        for (Inlet<E> inlet : draining) {
            more |= inlet.drain();
        }
        return more;
    }

    private boolean deliver() {
        if (!downstream.hasDemand()) {
            return false;
        }
        boolean more = state.hasEvent() || state.step();
        MergeEvent<E> event = state.takeEvent();
        if (event != null) {
            downstream.emit(event);
        }
        return more;
    }

    private void pullConfiguration() {
        if (!configurationRequested
                && configurations != null
                && state.hasRoomForConfiguration()
                && unfinished.size() < MAX_UNFINISHED_SOURCES) {
            configurationRequested = true;
            configurations.request(1);
        }
    }

    private void finish() {
        // A failure does not wait for demand.
        if (!state.hasEvent() || (inputFailure != null && !downstream.hasDemand())) {
            downstream.end(inputFailure);
        }
        if (unfinished.isEmpty()) {
            if (bug == null) {
                completion.complete(null);
            } else {
                completion.completeExceptionally(bug);
            }
        }
    }

    /** Takes one party at a time, so that if one throws, the next call goes on with the others. */
    private void cancelEverything() {
        inputEnded = true;
        Flow.Subscription input = configurations;
        configurations = null;
        if (input != null) {
            input.cancel();
        }
        unfinished.forEach(Inlet::cancel);
        cancelled = true;
    }

    /** Someone else's code broke its contract and threw. */
    private void abort(Throwable cause) {
        bug = bug == null ? cause : bug;
        downstream.abort(cause);
    }

    private void scheduleTick() {
        timer.execute(() -> loop.execute(() -> {
            if (!inputEnded) {
                state.tick(downstream.hasDemand());
                scheduleTick();
            }
        }));
    }
}
