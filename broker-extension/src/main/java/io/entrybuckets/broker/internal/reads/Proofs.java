package io.entrybuckets.broker.internal.reads;

import io.entrybuckets.proto.internal.reads.Span;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Proves that this broker owned a log at some moment after it was asked, by a write. A successor fences the ledger
 * before it takes a write of its own, so storage acknowledges ours only if there has been none.
 *
 * <p>One write is in flight at a time. It proves nothing to those who ask meanwhile, and they share the next.
 */
final class Proofs {
    private final Log log;
    private final Consumer<Span> onWritten;
    private final Map<Long, CompletableFuture<Void>> waiting = new LinkedHashMap<>();
    private long asked;
    private boolean writing;

    /** The latest of our markers, as far back as nothing lies between them. */
    private Span run = Span.NONE;

    Proofs(Log log, Consumer<Span> onWritten) {
        this.log = log;
        this.onWritten = onWritten;
    }

    /** One that is cancelled is forgotten, so a write that stalls holds on to nothing. */
    CompletableFuture<Void> prove() {
        CompletableFuture<Void> proof = new CompletableFuture<>();
        long number = asked++;
        waiting.put(number, proof);
        proof.whenComplete((proved, failure) -> waiting.remove(number));
        writeNext();
        return proof;
    }

    private void writeNext() {
        if (writing || waiting.isEmpty()) {
            return;
        }
        List<CompletableFuture<Void>> served = List.copyOf(waiting.values());
        waiting.clear();
        writing = true;
        log.writeProof(run).whenComplete((place, failure) -> {
            writing = false;
            if (failure == null) {
                Span marker = Span.entryAt(place);
                run = run.to().equals(place) ? run.cover(marker) : marker;
                onWritten.accept(marker);
                served.forEach(proof -> proof.complete(null));
            } else {
                served.forEach(proof -> proof.completeExceptionally(failure));
            }
            writeNext();
        });
    }
}
