package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.pulsar.log.LedgerReader;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.status.LagIndex;
import io.entrybuckets.broker.internal.status.LagIndex.Sample;
import io.entrybuckets.proto.internal.Offset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/**
 * Reads single entries, to date the lanes that wait where no reader has been. An entry is read once for as long as a
 * lane waits at it. Owned by the topic's thread.
 */
public final class Samples {
    private static final int MAX_READS = 8;
    public static final int TIMEOUT_MILLIS = 1_000;

    private final ManagedLedger ledger;
    private Map<Offset, CompletableFuture<Optional<Sample>>> reads = Map.of();

    public Samples(ManagedLedger ledger) {
        this.ledger = ledger;
    }

    /** Gives what turns an estimate into a lag, by the nearest sample that is not after it. The offsets rise. */
    CompletableFuture<Function<LagIndex.Estimate, LagIndex.Lag>> date(List<Offset> undated, long wallMillis) {
        return at(undated).thenApply(found -> estimate -> {
            var nearest = estimate.undated() == null ? null : found.floorEntry(estimate.undated());
            return estimate.lag(nearest == null ? null : nearest.getValue().orElse(null), wallMillis);
        });
    }

    /**
     * Returns samples of the first of some rising offsets and, as far as the limit allows, of the others. One is empty
     * if storage has failed or is slow.
     */
    private CompletableFuture<NavigableMap<Offset, Optional<Sample>>> at(List<Offset> offsets) {
        Map<Offset, CompletableFuture<Optional<Sample>>> wanted = new HashMap<>();
        int count = Math.min(MAX_READS, offsets.size());
        for (int i = 0; i < count; i++) {
            Offset offset = offsets.get(i * offsets.size() / count);
            CompletableFuture<Optional<Sample>> known = reads.get(offset);
            boolean usable = known != null && (!known.isDone() || known.join().isPresent());
            wanted.put(offset, known != null && usable ? known : read(offset));
        }
        reads = wanted;
        return CompletableFuture.allOf(wanted.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> true)
                .completeOnTimeout(false, TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .thenApply(done -> {
                    NavigableMap<Offset, Optional<Sample>> samples = new TreeMap<>();
                    wanted.forEach((offset, read) -> samples.put(offset, read.getNow(Optional.empty())));
                    return samples;
                });
    }

    private CompletableFuture<Optional<Sample>> read(Offset offset) {
        return LedgerReader.readOne(ledger, Offsets.firstFrom(ledger, offset))
                .thenApply(entry -> {
                    try {
                        return Optional.ofNullable(LogReader.metadataOf(entry)).map(metadata -> of(entry, metadata));
                    } finally {
                        entry.release();
                    }
                })
                .exceptionally(unreadable -> Optional.empty());
    }

    private static Sample of(Entry entry, MessageMetadata metadata) {
        return new Sample(metadata.getPublishTime(), Math.max(1, metadata.getNumMessagesInBatch()), entry.getLength());
    }
}
