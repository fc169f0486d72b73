package io.entrybuckets.broker.internal.reads;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Shares proofs of ownership among reads. A proof says nothing to those who ask after it has begun, so while a few are
 * under way, they share the next.
 */
final class Proofs {
    /** With one, a read under load waits for two in a row. */
    static final int MAX_UNDER_WAY = 2;

    private final Log log;
    private final Map<Long, CompletableFuture<Void>> waiting = new LinkedHashMap<>();
    private long asked;
    private int underWay;

    Proofs(Log log) {
        this.log = log;
    }

    /** One that is cancelled is forgotten, so a proof that stalls holds on to nothing. */
    CompletableFuture<Void> prove() {
        CompletableFuture<Void> proof = new CompletableFuture<>();
        long number = asked++;
        waiting.put(number, proof);
        proof.whenComplete((proved, failure) -> waiting.remove(number));
        beginNext();
        return proof;
    }

    private void beginNext() {
        if (underWay == MAX_UNDER_WAY || waiting.isEmpty()) {
            return;
        }
        List<CompletableFuture<Void>> served = List.copyOf(waiting.values());
        waiting.clear();
        underWay++;
        log.proveOwnership().whenComplete((proved, failure) -> {
            underWay--;
            // First, so that the store works while the answers go out.
            beginNext();
            if (failure == null) {
                served.forEach(proof -> proof.complete(null));
            } else {
                served.forEach(proof -> proof.completeExceptionally(failure));
            }
        });
    }
}
