package io.entrybuckets.broker.internal.pulsar.ops;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.log.LedgerReader;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;

/**
 * Looks through a log's newest entries for a batch of several keys. Stock Key_Shared sends such a batch whole to the
 * consumer of its first key, so the others lose their order.
 */
public record MixedBatches(PersistentTopic log) {
    private static final int MAX_ENTRIES = 100;
    private static final int MAX_BYTES = 4 << 20;
    private static final int TIMEOUT_SECONDS = 5;

    /**
     * Gives the name of the producer that wrote the newest. It gives nothing if storage fails or is slow, which must not
     * cost the doctor its other findings.
     */
    public CompletableFuture<Optional<String>> producer() {
        return backFrom(log.getManagedLedger().getLastConfirmedEntry(), MAX_ENTRIES, MAX_BYTES)
                .exceptionally(unreadable -> Optional.empty())
                .completeOnTimeout(Optional.empty(), TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    private CompletableFuture<Optional<String>> backFrom(Position position, int entriesLeft, long bytesLeft) {
        if (position.getEntryId() < 0
                || !log.getManagedLedger().getLedgersInfo().containsKey(position.getLedgerId())
                || entriesLeft == 0
                || bytesLeft <= 0) {
            return completedFuture(Optional.empty());
        }
        // Opening a batch is too much work for the thread that has read it.
        return LedgerReader.readOne(log.getManagedLedger(), position)
                .thenComposeAsync(
                        entry -> lookAt(entry, entriesLeft - 1, bytesLeft - entry.getLength()),
                        log.getBrokerService().executor());
    }

    private CompletableFuture<Optional<String>> lookAt(Entry entry, int entriesLeft, long bytesLeft) {
        try {
            Optional<String> producer = OpenedEntry.producerIfMixed(entry);
            return producer.isPresent()
                    ? completedFuture(producer)
                    : backFrom(log.getManagedLedger().getPreviousPosition(entry.getPosition()), entriesLeft, bytesLeft);
        } finally {
            entry.release();
        }
    }
}
