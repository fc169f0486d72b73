package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Slices;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.ConsumerHashAssignmentsSnapshot;
import org.apache.pulsar.broker.service.HashRangeAssignment;
import org.apache.pulsar.broker.service.ImpactedConsumersResult;
import org.apache.pulsar.broker.service.StickyKeyConsumerSelector;
import org.apache.pulsar.client.api.Range;
import org.jspecify.annotations.Nullable;

/** Tells whoever asks Pulsar's interface which stock consumer a key is meant for. It decides nothing. */
record SliceSelector(Supplier<Map<Consumer, Long>> targets) implements StickyKeyConsumerSelector {
    @Override
    public @Nullable Consumer select(int hash) {
        return targets.get().entrySet().stream()
                .filter(target -> Slices.has(target.getValue(), Slices.of(hash)))
                .map(Map.Entry::getKey)
                .findAny()
                .orElse(null);
    }

    @Override
    public Range getKeyHashRange() {
        return Range.of(0, HashRange.MAX_HASH);
    }

    @Override
    public ConsumerHashAssignmentsSnapshot getConsumerHashAssignmentsSnapshot() {
        return ConsumerHashAssignmentsSnapshot.of(targets.get().entrySet().stream()
                .flatMap(target -> Slices.ranges(target.getValue()).list().stream()
                        .map(range -> new HashRangeAssignment(Range.of(range.start(), range.end()), target.getKey())))
                .sorted(Comparator.comparing(HashRangeAssignment::range))
                .toList());
    }

    @Override
    public CompletableFuture<Optional<ImpactedConsumersResult>> addConsumer(Consumer consumer) {
        throw onlyAView();
    }

    @Override
    public Optional<ImpactedConsumersResult> removeConsumer(Consumer consumer) {
        throw onlyAView();
    }

    private static UnsupportedOperationException onlyAView() {
        return new UnsupportedOperationException("Consumers come and go through the dispatcher");
    }
}
