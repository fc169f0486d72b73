package io.entrybuckets.broker.internal.pulsar.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Lets those who want the same work done at the same time share one attempt. Its monitor guards it. */
final class InFlight {
    private final Map<String, CompletableFuture<Void>> attempts = new HashMap<>();

    synchronized CompletableFuture<Void> once(String key, Supplier<CompletableFuture<Void>> start) {
        CompletableFuture<Void> attempt = attempts.get(key);
        if (attempt == null) {
            attempt = start.get();
            attempts.put(key, attempt);
            attempt.whenComplete((done, error) -> forget(key));
        }
        return attempt;
    }

    private synchronized void forget(String key) {
        attempts.remove(key);
    }
}
