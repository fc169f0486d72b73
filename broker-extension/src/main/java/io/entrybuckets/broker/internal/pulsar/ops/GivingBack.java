package io.entrybuckets.broker.internal.pulsar.ops;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.Refused;
import java.time.OffsetDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.Producer;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;

/** Finds out whether Pulsar's own dispatcher can have some subscriptions of a log back, with no key losing its order. */
public record GivingBack(PersistentTopic log) {
    /** These two together are less than the time that another broker waits for this one. */
    private static final int SEARCH_SECONDS = 4;

    private static final int WAIT_SECONDS = 5;

    /** Completes once it can, and fails with a {@link Refused} that says why not. */
    public CompletableFuture<Void> await(Predicate<String> subscriptions) {
        List<PersistentSubscription> served = log.getSubscriptions().values().stream()
                .filter(each -> subscriptions.test(each.getName())
                        && each instanceof BucketSubscription ours
                        && ours.isUsedAsKeyShared())
                .toList();
        return served.stream()
                .min(Comparator.comparing(GivingBack::floorOf))
                .map(slowest -> new MixedBatches(log)
                        .newest(floorOf(slowest), SEARCH_SECONDS)
                        .exceptionally(failure -> {
                            throw new Refused("The backlog of " + describe(slowest)
                                    + " could not be searched for batches of several keys in " + SEARCH_SECONDS
                                    + " s: let its consumers catch up, and try again.");
                        })
                        .thenCompose(found ->
                                found.map(batch -> awaitPast(batch, served)).orElse(completedFuture(null))))
                .orElse(completedFuture(null));
    }

    private CompletableFuture<Void> awaitPast(MixedBatches.Found batch, List<PersistentSubscription> served) {
        Producer producer = log.getProducers().get(batch.producer());
        if (producer != null
                && OffsetDateTime.parse(producer.getStats().getConnectedSince())
                                .toInstant()
                                .toEpochMilli()
                        <= batch.publishMillis()) {
            throw new Refused("Producer " + batch.producer() + " writes batches of several keys to " + log.getName()
                    + ", whose keys would lose their order: give it key-based batching or none, and try again.");
        }
        return CompletableFuture.allOf(served.stream()
                .map(subscription -> awaitPast(batch.position(), subscription))
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Void> awaitPast(Position batch, PersistentSubscription subscription) {
        CompletableFuture<Void> past = new CompletableFuture<>();
        watch(batch, subscription, past);
        return past.orTimeout(WAIT_SECONDS, TimeUnit.SECONDS).exceptionally(late -> {
            throw new Refused(
                    "The backlog of " + describe(subscription) + " still holds batches of several keys, up to entry "
                            + batch + ": let its consumers get past that, and try again.");
        });
    }

    private static void watch(Position batch, PersistentSubscription subscription, CompletableFuture<Void> past) {
        CompletableFuture<Void> write = ((BucketSubscription) subscription).nextWrite();
        if (batch.compareTo(floorOf(subscription)) <= 0) {
            past.complete(null);
        } else if (!past.isDone()) {
            write.thenRun(() -> watch(batch, subscription, past));
        }
    }

    private static Position floorOf(PersistentSubscription subscription) {
        return subscription.getCursor().getMarkDeletedPosition();
    }

    private String describe(PersistentSubscription subscription) {
        return "subscription '" + subscription.getName() + "' of " + log.getName();
    }
}
