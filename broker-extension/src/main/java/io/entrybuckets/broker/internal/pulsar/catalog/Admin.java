package io.entrybuckets.broker.internal.pulsar.catalog;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.broker.PulsarServerException;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/** The broker's own admin client, which takes a call to whichever broker owns the topic. */
public final class Admin {
    private Admin() {}

    public static <T> CompletableFuture<T> call(
            PulsarService pulsar, Function<PulsarAdmin, CompletableFuture<T>> call) {
        try {
            return call.apply(pulsar.getAdminClient());
        } catch (PulsarServerException e) {
            return failedFuture(e);
        }
    }

    /** Takes one kind of failure for success. */
    static CompletableFuture<Void> ignoring(Class<? extends Exception> failure, CompletableFuture<?> call) {
        return orElse(call.thenRun(() -> {}), failure, null);
    }

    /** Turns one kind of failure into an answer. */
    static <T> CompletableFuture<T> orElse(
            CompletableFuture<T> call, Class<? extends Exception> failure, @Nullable T answer) {
        return call.exceptionallyCompose(error -> failure.isInstance(FutureUtil.unwrapCompletionException(error))
                ? CompletableFuture.completedFuture(answer)
                : failedFuture(error));
    }
}
