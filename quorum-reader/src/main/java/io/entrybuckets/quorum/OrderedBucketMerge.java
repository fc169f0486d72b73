package io.entrybuckets.quorum;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.internal.Durations;
import io.entrybuckets.quorum.internal.flow.MergeProcessor;
import io.entrybuckets.quorum.internal.merge.MergeSettings;
import io.entrybuckets.quorum.internal.merge.MergeState;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Merges streams that should be the same into one, and emits an element once a threshold of them agree on it. Its input
 * is a stream of configurations, each of which applies at once.
 *
 * <p>A source's offsets rise, and need not be consecutive. <b>A source votes with its first element above the last
 * emitted offset</b>, and the elements behind that one wait. So faulty sources cannot make the merge skip an element by
 * agreeing with a correct one on a later element.
 *
 * <p>When the configurations complete or fail, all sources are stopped and the output ends likewise: keep that stream
 * open for as long as the merge should run. When the subscriber cancels, everything is cancelled and nothing drained.
 *
 * <p>It takes one subscriber. It has no thread: it runs, one call at a time, on the threads that signal it, so the
 * functions that it is given must not block.
 *
 * @param <S> what it takes to open a source
 * @param <E> the elements
 */
public interface OrderedBucketMerge<S, E> extends Flow.Processor<Quorum<S>, MergeEvent<E>> {

    /**
     * Begins a merge. A source for which one of these functions throws has failed, and the others go on.
     *
     * @param offset gives an element's offset
     * @param equivalence gives its class: two elements at one offset agree if their classes are {@code equals}
     */
    static <S, E> Builder<S, E> builder(
            Opener<S, E> opener, ToLongFunction<? super E> offset, Function<? super E, ?> equivalence) {
        return new Builder<>(opener, offset, equivalence);
    }

    /**
     * Completes once the merge has ended, and every source ever opened and its {@link Source#done} have finished,
     * however they did. It fails only if the subscriber, or a source's {@code stop}, threw.
     */
    CompletionStage<Void> completion();

    /** Opens sources. */
    @FunctionalInterface
    interface Opener<S, E> {
        /** Opens a source for the elements above an offset. */
        Source<E> open(String name, S settings, long afterOffset);
    }

    /**
     * An open source.
     *
     * @param elements subscribed to once
     * @param stop asks {@code elements} to end. The merge calls it at most once, and then drains them until they do.
     * @param done finishes when the source has let go of what it holds
     */
    record Source<E>(Flow.Publisher<? extends E> elements, Runnable stop, CompletionStage<?> done) {
        public Source {
            requireNonNull(elements, "elements");
            requireNonNull(stop, "stop");
            requireNonNull(done, "done");
        }
    }

    /** The settings of a merge. Each count is from 1 to 1,048,576. */
    final class Builder<S, E> {
        private static final int MAX_COUNT = 1 << 20;

        private final Opener<S, E> opener;
        private final ToLongFunction<? super E> offset;
        private final Function<? super E, ?> equivalence;
        private long afterOffset = -1;
        private int lookAhead = 256;
        private int controlEvents = 64;
        private int history = 4_096;
        private Duration stallAfter = Duration.ofSeconds(10);

        private Builder(Opener<S, E> opener, ToLongFunction<? super E> offset, Function<? super E, ?> equivalence) {
            this.opener = requireNonNull(opener, "opener");
            this.offset = requireNonNull(offset, "offset");
            this.equivalence = requireNonNull(equivalence, "equivalence");
        }

        /** Emits only what is above this offset; -1 by default. */
        public Builder<S, E> after(long offset) {
            afterOffset = offset;
            return this;
        }

        /** The elements asked of each source beyond the one that it votes with; 256 by default. */
        public Builder<S, E> lookAhead(int elements) {
            lookAhead = count("lookAhead", elements);
            return this;
        }

        /** No configuration is pulled while this many events wait for downstream; 64 by default. */
        public Builder<S, E> controlEvents(int events) {
            controlEvents = count("controlEvents", events);
            return this;
        }

        /** The emitted elements whose class is kept, to check sources that lag; 4,096 by default. */
        public Builder<S, E> history(int elements) {
            history = count("history", elements);
            return this;
        }

        /** The time without progress that makes a {@link MergeEvent.Stall}; 10 seconds by default. */
        public Builder<S, E> stallAfter(Duration time) {
            stallAfter = Durations.positive("stallAfter", time);
            return this;
        }

        public OrderedBucketMerge<S, E> build() {
            Executor timer = CompletableFuture.delayedExecutor(
                    stallAfter.dividedBy(MergeState.TICKS_PER_STALL).toNanos(), TimeUnit.NANOSECONDS);
            return new MergeProcessor<>(
                    opener,
                    new MergeSettings<>(offset, equivalence, afterOffset, lookAhead, controlEvents, history),
                    timer);
        }

        private static int count(String name, int value) {
            if (value < 1 || value > MAX_COUNT) {
                throw new IllegalArgumentException(name + " must be from 1 to " + MAX_COUNT + ", not " + value);
            }
            return value;
        }
    }
}
