package io.entrybuckets.broker.internal.rest.http;

import io.entrybuckets.proto.internal.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each change with who asked for it. The logger has a name of its own, so that it can be sent to its own file. */
public final class Audit {
    private static final Logger LOG = LoggerFactory.getLogger("io.entrybuckets.audit");

    private Audit() {}

    /** Logs the attempt before it starts, since one that breaks off may still have had its effect, and then the outcome. */
    public static <T> CompletableFuture<T> change(Request request, String what, Supplier<CompletableFuture<T>> change) {
        Caller caller = request.caller();
        String line = oneLine(caller.forAudit() + " at " + caller.address() + " asks to " + what);
        LOG.info("{}", line);
        return CompletableFuture.completedFuture(change)
                .thenCompose(Supplier::get)
                .whenComplete((result, failure) -> {
                    if (failure != null) {
                        LOG.warn(
                                "{}, which has failed: {}",
                                line,
                                oneLine(Futures.cause(failure).toString()));
                    }
                });
    }

    /** Names are the users' own, and must not pass for another line. */
    private static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }
}
