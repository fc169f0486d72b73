package io.entrybuckets.proto.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;

/** The order of a seek. A member that meets a child's new incarnation asks the parents again, and must find them moved. */
public final class ParentsFirst {
    private ParentsFirst() {}

    /** Starts a step for each segment once those of its parents have succeeded, and gives their results by rising id. */
    public static <T> CompletableFuture<List<T>> run(Layout layout, LongFunction<CompletableFuture<T>> step) {
        Map<Long, CompletableFuture<T>> started = new TreeMap<>();
        // Parents have lower ids, so they are in the map before their children.
        for (Layout.Segment segment : layout.segments().values()) {
            List<CompletableFuture<T>> parents = segment.parents().stream()
                    .map(started::get)
                    .filter(Objects::nonNull)
                    .toList();
            started.put(segment.id(), Futures.all(parents).thenCompose(done -> step.apply(segment.id())));
        }
        return Futures.all(started.values());
    }
}
