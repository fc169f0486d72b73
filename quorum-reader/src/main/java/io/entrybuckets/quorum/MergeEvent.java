package io.entrybuckets.quorum;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What an {@link OrderedBucketMerge} emits: the agreed elements and, in order with them, everything else that happened.
 *
 * @param <E> the elements
 */
public sealed interface MergeEvent<E> {

    /**
     * The next element of the merged stream.
     *
     * @param elements equivalent elements by the name of their source, at least as many as the threshold
     */
    record Agreed<E>(long offset, Map<String, E> elements) implements MergeEvent<E> {
        /** One of the equivalent elements. */
        public E element() {
            return elements.values().iterator().next();
        }
    }

    /** A configuration is in place, for every element above {@code afterOffset}. */
    record Configured<E>(Set<String> sources, int threshold, long afterOffset) implements MergeEvent<E> {}

    /**
     * A source completed or failed before it was stopped. What it had produced still counts. To open it again, change
     * it, or remove it and add it back.
     */
    record SourceEnded<E>(String source, Optional<Throwable> failure) implements MergeEvent<E> {}

    /**
     * Sources disagree about an offset.
     *
     * @param sides the sources of each class of element at the offset. If one class was emitted, it is the first.
     * @param lacking sources that went past the offset without an element
     */
    record Divergence<E>(long offset, List<Set<String>> sides, Set<String> lacking) implements MergeEvent<E> {}

    /**
     * The threshold cannot be reached, whatever the sources do next. Nothing is dropped: a new configuration goes on
     * from here.
     *
     * @param waiting the offset of each source's next element. The sources that have ended without one are left out.
     */
    record Deadlock<E>(long afterOffset, Map<String, Long> waiting) implements MergeEvent<E> {}

    /**
     * Downstream has asked for more, and nothing was agreed for the set time. It repeats while that lasts.
     *
     * @param silent the running sources that have no element above {@code afterOffset}
     */
    record Stall<E>(long afterOffset, Set<String> silent) implements MergeEvent<E> {}

    /** A source lags by more than the history, so what it sends from this offset is dropped without a comparison. */
    record Unchecked<E>(String source, long offset) implements MergeEvent<E> {}
}
