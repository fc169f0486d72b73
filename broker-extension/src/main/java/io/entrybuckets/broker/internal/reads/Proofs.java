package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.proto.internal.reads.Span;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Proves that this broker owned a log at some moment after it was asked, by a write. A successor fences the ledger
 * before it takes a write of its own, so storage acknowledges ours only if there has been none.
 *
 * <p>One write is in flight at a time. It proves nothing to those who ask meanwhile, and they share the next.
 */
final class Proofs {
    private final Log log;
    private final Consumer<Span> onWritten;
    private @Nullable CompletableFuture<Void> next;
    private boolean writing;

    /** The latest of our markers, as far back as nothing lies between them. */
    private Span run = Span.NONE;

    Proofs(Log log, Consumer<Span> onWritten) {
        this.log = log;
        this.onWritten = onWritten;
    }

    CompletableFuture<Void> prove() {
        CompletableFuture<Void> proof = next == null ? new CompletableFuture<>() : next;
        next = proof;
        writeNext();
        return proof;
    }

    private void writeNext() {
        CompletableFuture<Void> proof = next;
        if (writing || proof == null) {
            return;
        }
        next = null;
        writing = true;
        log.writeProof(run).whenComplete((place, failure) -> {
            writing = false;
            if (failure == null) {
                Span marker = Span.entryAt(place);
                run = run.to().equals(place) ? run.cover(marker) : marker;
                onWritten.accept(marker);
                proof.complete(null);
            } else {
                proof.completeExceptionally(failure);
            }
            writeNext();
        });
    }
}
