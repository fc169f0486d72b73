package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.lanes.log.ReadKind;
import io.entrybuckets.broker.internal.lanes.singly.Omissions;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.status.Holdups;
import io.entrybuckets.broker.internal.status.Question;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.broker.internal.status.Standing;
import io.entrybuckets.proto.internal.entry.Birth;
import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.Topic;
import org.jspecify.annotations.Nullable;

/** What other packages may ask of a subscription on a segment. For any thread: do not block on an answer. */
public interface BucketSubscription extends Subscription {
    /** Returns the {@link Birth} of a subscription, which may be missing, or one that cannot be ours. */
    static String birthOf(@Nullable Subscription subscription) {
        return subscription instanceof SegmentSubscription ours ? new CursorStore(ours).birth() : Birth.NONE;
    }

    /** Returns one for an operator to act on, or throws a {@link Refused} if it is missing or stock consumers have it. */
    static BucketSubscription of(Topic log, String name) {
        Subscription subscription = log.getSubscription(name);
        if (subscription instanceof BucketSubscription ours && !ours.hasStockConsumers()) {
            return ours;
        }
        throw subscription == null
                ? new Refused(log.getName() + " has no subscription '" + name + "': status lists those it has.")
                : Refused.stockConsumersHave(name);
    }

    static Stream<BucketSubscription> oursIn(Topic log) {
        return log.getSubscriptions().values().stream()
                .flatMap(each ->
                        each instanceof BucketSubscription ours && ours.isOurs() ? Stream.of(ours) : Stream.empty());
    }

    Segment segment();

    /** Whether our dispatcher serves it, or was the last to. */
    boolean isOurs();

    /** Whether a dispatcher of Pulsar's own serves it. */
    boolean hasStockConsumers();

    /** Whether our dispatcher serves stock Key_Shared consumers on it, or they were the last to use it. */
    boolean isUsedAsKeyShared();

    /** Has the consumers reconnect, if their dispatcher is not the one that the segment's opt-in asks for. */
    void followOptIn();

    /** Completes when our dispatcher has next stored how far the subscription is. */
    CompletableFuture<Void> nextWrite();

    /**
     * Disconnects the consumers, and completes when the topic can close without losing their acknowledgements or waiting for
     * a silent bookie. It does nothing where only members consume, since they tell the next broker again.
     */
    CompletableFuture<Void> prepareToClose();

    /** Tells what stock consumers have acknowledged beyond the watermarks, as of the last write. */
    Omissions<ByteBuf> omissions();

    /** Whether members have used it, or have been turned away because stock consumers had it. */
    boolean isWantedByMembers();

    boolean hasHadMembers();

    /** Has the dispatcher look at the log again. */
    void wake();

    CompletableFuture<Snapshot> snapshot(Question question);

    /** Adds a point to its history, for this time by the wall clock. */
    void recordHistory(long atMillis);

    CompletableFuture<Standing> standing();

    /** Gives nothing unless a lane's owner is a stock consumer that has a message. */
    CompletableFuture<Optional<Holdups.Oldest>> oldestOf(long owner);

    /** Only on the segment's thread. */
    Observer observer();

    Seeks seeks();

    int leaseMillis();

    LogReader newReader(ReadKind kind, EventLoop loop, LogReader.Listener listener);

    /** Skips one message for an operator, whether or not members are attached. Gives false if it has gone. */
    CompletableFuture<Boolean> skip(Skip skip);

    /** Runs an action on the group's coordinator. Gives false if no member is attached. */
    CompletableFuture<Boolean> coordinate(Predicate<CoordinatorHost> action);
}
