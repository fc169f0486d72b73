package io.entrybuckets.broker.internal.pulsar.topic;

import io.entrybuckets.broker.internal.pulsar.catalog.KeySharedFlags;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.broker.internal.pulsar.subscription.KeySharedConsumer;
import io.entrybuckets.proto.internal.PartId;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.bookkeeper.mledger.AsyncCallbacks;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.PositionFactory;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.client.api.MessageIdAdv;

/** Knows whose stock Key_Shared consumers we serve on one log, and moves them between dispatchers when that changes. For any thread. */
final class KeySharedOptIn {
    private final Segment segment;
    private final Topics topics;
    private final AtomicLong reads = new AtomicLong();
    private volatile KeySharedFlags flags = KeySharedFlags.NONE;

    /** The read that the flags are from. Guarded by this. */
    private long lastRead;

    KeySharedOptIn(Segment segment, Topics topics) {
        this.segment = segment;
        this.topics = topics;
    }

    boolean serves(String subscription) {
        return flags.serves(subscription);
    }

    /** A log that has had neither a member nor a Key_Shared consumer has nobody to move. */
    void followIfUsed() {
        if (reads.get() > 0) {
            follow();
        }
    }

    CompletableFuture<Void> follow() {
        long read = reads.incrementAndGet();
        return topics.keySharedOf(segment).thenAccept(found -> {
            if (set(found, read)) {
                segment.topic().getSubscriptions().values().forEach(KeySharedOptIn::follow);
            }
        });
    }

    private synchronized boolean set(KeySharedFlags found, long read) {
        KeySharedFlags before = flags;
        flags = read > lastRead ? found : flags;
        lastRead = Math.max(lastRead, read);
        return !flags.equals(before);
    }

    private static void follow(Subscription subscription) {
        if (subscription instanceof BucketSubscription ours) {
            ours.followOptIn();
        }
    }

    /** Adds a stock consumer, as itself or as one of ours. The flags may change while that is under way. */
    CompletableFuture<Void> add(
            Subscription subscription, Consumer stock, Function<Consumer, CompletableFuture<Void>> add) {
        if (!(subscription instanceof BucketSubscription)
                || !KeySharedConsumer.canServe(stock.subType(), stock.getKeySharedMeta())) {
            return add.apply(stock);
        }
        return add.apply(serves(subscription.getName()) ? new KeySharedConsumer(stock) : stock)
                .thenRun(() -> follow(subscription));
    }

    /** Takes a reader that has asked to start at a part's id to the start of that entry. Pulsar has put it at the end of the log. */
    static CompletableFuture<Consumer> startAtEntry(Consumer reader, SubscriptionOption option) {
        if (option.isDurable()
                || !(option.getStartMessageId() instanceof MessageIdAdv start)
                || !PartId.isTagged(start.getLedgerId())) {
            return CompletableFuture.completedFuture(reader);
        }
        CompletableFuture<Consumer> moved = new CompletableFuture<>();
        PartId id = PartId.of(start.getLedgerId(), start.getEntryId());
        ((PersistentSubscription) reader.getSubscription())
                .getCursor()
                .asyncResetCursor(
                        PositionFactory.create(id.ledger(), id.entry()),
                        false,
                        new AsyncCallbacks.ResetCursorCallback() {
                            @Override
                            public void resetComplete(Object context) {
                                moved.complete(reader);
                            }

                            @Override
                            public void resetFailed(ManagedLedgerException failure, Object context) {
                                reader.disconnect();
                                moved.completeExceptionally(failure);
                            }
                        });
        return moved;
    }
}
