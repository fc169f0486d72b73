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
 * <p>A write proves nothing to those who ask after it was issued. While a few are in flight, they share the next.
 */
final class Proofs {
    /** With one, a read under load waits for two writes in a row. */
    static final int MAX_WRITES = 4;

    private final Log log;
    private final Consumer<Span> onWritten;
    private final Map<Long, CompletableFuture<Void>> waiting = new LinkedHashMap<>();
    private long asked;
    private int writes;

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
        if (writes == MAX_WRITES || waiting.isEmpty()) {
            return;
        }
        List<CompletableFuture<Void>> served = List.copyOf(waiting.values());
        waiting.clear();
        writes++;
        log.writeProof(run).whenComplete((place, failure) -> {
            writes--;
            if (failure == null) {
                Span marker = Span.entryAt(place);
                run = run.to().equals(place) ? run.cover(marker) : marker;
                onWritten.accept(marker);
                // First, so that storage works while the answers go out.
                writeNext();
                served.forEach(proof -> proof.complete(null));
            } else {
                served.forEach(proof -> proof.completeExceptionally(failure));
                writeNext();
            }
        });
    }
}
