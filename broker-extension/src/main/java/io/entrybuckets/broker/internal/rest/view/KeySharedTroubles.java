package io.entrybuckets.broker.internal.rest.view;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.Reason;
import io.entrybuckets.broker.internal.rest.view.Doctor.Finding;
import io.entrybuckets.broker.internal.rest.view.Doctor.Part;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.proto.internal.Slices;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What the doctor finds of one subscription's stock Key_Shared consumers. */
record KeySharedTroubles(Remedies remedies, List<Part> parts) {
    List<Finding> findings() {
        return Stream.of(mixedBatches(), leftToStock(), encryptedBatches(), stuck(), tooManyDelayed(), idle())
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<Finding> mixedBatches() {
        List<Part> affected = parts.stream()
                .filter(part -> part.seen().isStockKeyShared() && part.segment().mixedBatchesFrom() != null)
                .toList();
        String byProducers = "those producers .batcherBuilder(BatcherBuilder.KEY_BASED), or turn their batching off.";
        return affected.stream()
                .findAny()
                .map(any -> remedies.finding(
                        "mixed-batches",
                        "Stock Key_Shared consumers get batches of several keys from "
                                + Doctor.some(affected.stream()
                                        .map(part -> part.segment().mixedBatchesFrom()))
                                + ". Each goes whole to one consumer, so with two or more consumers keys lose their order.",
                        any.seen().keySharedPolicy() == null
                                ? "Have entry-buckets serve these consumers. Or give " + byProducers
                                : "Give " + byProducers,
                        any.seen().keySharedPolicy() == null ? remedies.ours("enable", "--key-shared") : List.of()));
    }

    private Optional<Finding> leftToStock() {
        return parts.stream()
                .map(Part::seen)
                .filter(TopicStatus.Subscription::keyShared)
                .flatMap(seen -> Stream.ofNullable(seen.keySharedPolicy()))
                .findAny()
                .map(policy -> remedies.finding(
                        "left-to-stock",
                        "Its consumers ask for "
                                + (policy == TopicStatus.Policy.STICKY ? "STICKY hash ranges" : "out-of-order delivery")
                                + ", so Pulsar's own dispatcher serves them, and sends each batch whole.",
                        "Give them the default Key_Shared policy. Or make this subscription an exception.",
                        remedies.ours("enable", "--no-key-shared")));
    }

    private Optional<Finding> encryptedBatches() {
        long batches = parts.stream()
                .flatMap(part -> Stream.ofNullable(part.seen().counters()))
                .mapToLong(Snapshot.Counters::encryptedBatches)
                .sum();
        return served().findAny()
                .filter(any -> batches > 0)
                .map(
                        any -> remedies.finding(
                                "encrypted-batches",
                                batches
                                        + " batches were encrypted, so each went whole to the consumer of its first key, as on stock Pulsar. Stock consumers and ours cannot share such a subscription, so one kind stands by.",
                                "Unless they have it already, give the producers that encrypt .batcherBuilder(BatcherBuilder.KEY_BASED), or turn their batching off."));
    }

    private Optional<Finding> stuck() {
        return served().filter(consumer -> stuckMillis(consumer) > 0)
                .max(Comparator.comparingLong(KeySharedTroubles::stuckMillis))
                .map(worst -> remedies.finding(
                        "stuck-consumer",
                        "Consumer " + worst.consumerName() + " has acknowledged nothing for "
                                + stuckMillis(worst) / 1000 + " s, and its keys cannot move until it does.",
                        "See which message it holds. Then skip that by its id, or restart the consumer.",
                        remedies.ours("peek", "--member=" + worst.memberId())));
    }

    private Optional<Finding> tooManyDelayed() {
        return parts.stream()
                .filter(part -> part.seen().eachLane().anyMatch(lane -> lane.reason() == Reason.TOO_MANY_DELAYED))
                .findFirst()
                .map(full -> remedies.finding(
                        "too-many-delayed",
                        "Segment " + full.segment().id()
                                + " has as many delayed messages as it can hold, so keys wait at their next one until an earlier one is acknowledged.",
                        "Send messages with long delays to a topic of their own. More consumers do not help."));
    }

    private Optional<Finding> idle() {
        long most = parts.stream()
                .mapToLong(part -> part.seen().members().stream()
                        .filter(consumer -> consumer.stock() != null)
                        .count())
                .max()
                .orElse(0);
        return Optional.of(most)
                .filter(count -> count > Slices.COUNT)
                .map(
                        count -> remedies.finding(
                                "idle-consumers",
                                count + " consumers share a partition, which has keys for " + Slices.COUNT
                                        + " of them.",
                                "Run fewer consumers, each with more threads. Or have them build their client with EntryBuckets.builder()."));
    }

    private Stream<TopicStatus.Member> served() {
        return parts.stream()
                .flatMap(part -> part.seen().members().stream())
                .filter(consumer -> consumer.stock() != null);
    }

    private static long stuckMillis(TopicStatus.Member consumer) {
        return requireNonNull(consumer.stock()).stuckMillis();
    }
}
