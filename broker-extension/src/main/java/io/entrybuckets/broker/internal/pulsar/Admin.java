package io.entrybuckets.broker.internal.pulsar;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.broker.PulsarServerException;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.common.util.FutureUtil;

/** The broker's own admin client, which takes a call to whichever broker owns the topic. */
final class Admin {
    private Admin() {}

    static <T> CompletableFuture<T> call(PulsarService pulsar, Function<PulsarAdmin, CompletableFuture<T>> call) {
        try {
            return call.apply(pulsar.getAdminClient());
        } catch (PulsarServerException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Turns one kind of failure into an answer. */
    static <T> CompletableFuture<T> orElse(CompletableFuture<T> call, Class<? extends Exception> failure, T answer) {
        return call.exceptionallyCompose(error -> failure.isInstance(FutureUtil.unwrapCompletionException(error))
                ? CompletableFuture.completedFuture(answer)
                : CompletableFuture.failedFuture(error));
    }
}
