package io.entrybuckets.quorum.internal.merge;

import java.util.function.Function;
import java.util.function.ToLongFunction;

/** What {@code OrderedBucketMerge.Builder} collects. */
public record MergeSettings<E>(
        ToLongFunction<? super E> offset,
        Function<? super E, ?> equivalence,
        long afterOffset,
        int lookAhead,
        int controlEvents,
        int history) {}
