package io.entrybuckets.broker.internal.rest;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.util.FutureUtil;

/** What {@link CompletableFuture} lacks. */
final class Futures {
    private Futures() {}

    static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return FutureUtil.waitForAll(futures)
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }
}
