package io.entrybuckets.broker.internal.pulsar.ops;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.pulsar.log.LedgerReader;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.Position;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.jspecify.annotations.Nullable;

/**
 * Looks through a log's newest entries for a batch of several keys. Stock Key_Shared sends such a batch whole to the
 * consumer of its first key, so the others lose their order.
 */
public record MixedBatches(PersistentTopic log) {
    private static final int MAX_ENTRIES = 100;
    private static final int MAX_BYTES = 4 << 20;
    private static final int TIMEOUT_SECONDS = 5;

    /** After passing so many entries unread, a search leaves its thread to others for a moment. */
    private static final int MAX_STEPS = 10_000;

    /** A batch of several keys. */
    record Found(Position position, String producer, long publishMillis) {}

    /**
     * Gives the name of the producer that wrote the newest. It gives nothing if storage fails or is slow, which must not
     * cost the doctor its other findings.
     */
    public CompletableFuture<Optional<String>> producer() {
        return newest().thenApply(found -> found.map(Found::producer)).exceptionally(unreadable -> Optional.empty());
    }

    /** Looks at the last entries, and fails if that takes too long. */
    CompletableFuture<Optional<Found>> newest() {
        return new Search(log, null, position -> true).run(TIMEOUT_SECONDS);
    }

    /** Looks at all wanted entries that follow a position, and fails if that takes too long. */
    CompletableFuture<Optional<Found>> newest(Position after, Predicate<Position> wanted, int seconds) {
        return new Search(log, after, wanted).run(seconds);
    }

    /** It has one read under way at a time. */
    private static final class Search {
        private final CompletableFuture<Optional<Found>> result = new CompletableFuture<>();
        private final PersistentTopic log;
        private final @Nullable Position after;
        private final Predicate<Position> wanted;
        private int entries;
        private long bytes;

        Search(PersistentTopic log, @Nullable Position after, Predicate<Position> wanted) {
            this.wanted = wanted;
            this.log = log;
            this.after = after;
        }

        CompletableFuture<Optional<Found>> run(int seconds) {
            result.orTimeout(seconds, TimeUnit.SECONDS);
            log.getBrokerService()
                    .executor()
                    .execute(() -> backFrom(log.getManagedLedger().getLastConfirmedEntry()));
            return result;
        }

        private void backFrom(Position newest) {
            Position position = newest;
            for (int steps = 0;
                    after != null
                            && position.compareTo(after) > 0
                            && position.getEntryId() >= 0
                            && !result.isDone()
                            && !wanted.test(position);
                    steps++) {
                Position previous = log.getManagedLedger().getPreviousPosition(position);
                if (steps == MAX_STEPS) {
                    log.getBrokerService().executor().execute(() -> backFrom(previous));
                    return;
                }
                position = previous;
            }
            boolean enough =
                    after == null ? entries >= MAX_ENTRIES || bytes >= MAX_BYTES : position.compareTo(after) <= 0;
            if (enough
                    || result.isDone()
                    || position.getEntryId() < 0
                    || !log.getManagedLedger().getLedgersInfo().containsKey(position.getLedgerId())) {
                result.complete(Optional.empty());
                return;
            }
            // Opening a batch is too much work for the thread that has read it.
            LedgerReader.readOne(log.getManagedLedger(), position)
                    .thenAcceptAsync(this::lookAt, log.getBrokerService().executor())
                    .exceptionally(failure -> {
                        result.completeExceptionally(failure);
                        return null;
                    });
        }

        private void lookAt(Entry entry) {
            try {
                entries++;
                bytes += entry.getLength();
                Position position = PositionFactory.create(entry.getLedgerId(), entry.getEntryId());
                OpenedEntry.producerIfMixed(entry)
                        .ifPresentOrElse(
                                producer -> result.complete(Optional.of(new Found(
                                        position,
                                        producer,
                                        requireNonNull(LogReader.metadataOf(entry))
                                                .getPublishTime()))),
                                () -> backFrom(log.getManagedLedger().getPreviousPosition(position)));
            } finally {
                entry.release();
            }
        }
    }
}
