package io.entrybuckets.broker.internal.pulsar.ops;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.Refused;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.pulsar.broker.service.Producer;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;

/** Finds out whether Pulsar's own dispatcher can have some subscriptions of a log back, with no key losing its order. */
public record GivingBack(PersistentTopic log) {
    /** Well within the time that another broker waits for this one. */
    private static final int WAIT_SECONDS = 5;

    /** Completes once it can, and fails with a {@link Refused} that says why not. */
    public CompletableFuture<Void> await(Predicate<String> subscriptions) {
        List<PersistentSubscription> served = log.getSubscriptions().values().stream()
                .filter(each -> subscriptions.test(each.getName())
                        && each instanceof BucketSubscription ours
                        && ours.isUsedAsKeyShared())
                .toList();
        return served.isEmpty()
                ? completedFuture(null)
                : checkProducers()
                        .thenCompose(checked -> CompletableFuture.allOf(
                                served.stream().map(this::awaitPast).toArray(CompletableFuture<?>[]::new)));
    }

    private CompletableFuture<Void> checkProducers() {
        return new MixedBatches(log)
                .newest()
                .exceptionally(failure -> {
                    throw new Refused("The newest entries of " + log.getName()
                            + " could not be searched for batches of several keys: try again.");
                })
                .thenAccept(found -> found.filter(this::isOfAConnectedProducer).ifPresent(batch -> {
                    throw new Refused(
                            "Producer " + batch.producer() + " writes batches of several keys to " + log.getName()
                                    + ", whose keys would lose their order: give it key-based batching or none, and try again.");
                }));
    }

    private boolean isOfAConnectedProducer(MixedBatches.Found batch) {
        Producer producer = log.getProducers().get(batch.producer());
        return producer != null
                && OffsetDateTime.parse(producer.getStats().getConnectedSince())
                                .toInstant()
                                .toEpochMilli()
                        <= batch.publishMillis();
    }

    private CompletableFuture<Void> awaitPast(PersistentSubscription subscription) {
        CompletableFuture<Void> past = new CompletableFuture<>();
        watch(subscription, past);
        return past.orTimeout(WAIT_SECONDS, TimeUnit.SECONDS).exceptionally(late -> {
            throw new Refused(
                    "The backlog of subscription '" + subscription.getName() + "' of " + log.getName()
                            + " still holds batches of several keys, or is too long to search for them: let its consumers catch up, and try again.");
        });
    }

    /** Searches what is unacknowledged, and again after each write of the cursor. */
    private void watch(PersistentSubscription subscription, CompletableFuture<Void> past) {
        CompletableFuture<Void> write = ((BucketSubscription) subscription).nextWrite();
        ManagedCursor cursor = subscription.getCursor();
        new MixedBatches(log)
                .newest(cursor.getMarkDeletedPosition(), position -> !cursor.isMessageDeleted(position), WAIT_SECONDS)
                .thenAccept(found -> {
                    if (found.isEmpty()) {
                        past.complete(null);
                    } else if (!past.isDone()) {
                        write.thenRun(() -> watch(subscription, past));
                    }
                });
    }
}
