package io.entrybuckets.proto.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.apache.pulsar.common.util.FutureUtil;

/** The order of a seek. A member that meets a child's new incarnation asks the parents again, and must find them moved. */
public final class ParentsFirst {
    private ParentsFirst() {}

    /** Starts a step for each segment once those of its parents have succeeded, and gives their results by rising id. */
    public static <T> CompletableFuture<List<T>> run(Layout layout, LongFunction<CompletableFuture<T>> step) {
        Map<Long, CompletableFuture<T>> started = new TreeMap<>();
        // Parents have lower ids, so they are in the map before their children.
        layout.segments()
                .forEach((id, segment) -> started.put(
                        id,
                        FutureUtil.waitForAll(segment.parents().stream()
                                        .map(started::get)
                                        .filter(Objects::nonNull)
                                        .toList())
                                .thenCompose(parentsDone -> step.apply(id))));
        return FutureUtil.waitForAll(started.values())
                .thenApply(done ->
                        started.values().stream().map(CompletableFuture::join).toList());
    }
}
