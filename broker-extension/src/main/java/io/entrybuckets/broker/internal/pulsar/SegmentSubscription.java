package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Dispatcher;
import org.apache.pulsar.broker.service.GetStatsOptions;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.policies.data.stats.SubscriptionStatsImpl;
import org.jspecify.annotations.Nullable;

/** Serves either stock consumers, with a stock dispatcher, or our members, with ours: whichever kind came first. */
final class SegmentSubscription extends PersistentSubscription {
    private final SegmentTopic segment;

    SegmentSubscription(
            SegmentTopic segment,
            String name,
            ManagedCursor cursor,
            Boolean replicated,
            Map<String, String> properties) {
        super(segment, name, cursor, replicated, properties);
        this.segment = segment;
    }

    @Override
    public CompletableFuture<Void> addConsumer(Consumer consumer) {
        if (!(consumer instanceof MemberConsumer) && getDispatcher() instanceof BucketDispatcher ours) {
            // A stock dispatcher must not read until we have stored our last watermarks and let go of the cursor.
            return ours.stopped().thenCompose(done -> super.addConsumer(consumer));
        }
        return super.addConsumer(consumer);
    }

    @Override
    protected Dispatcher reuseOrCreateDispatcher(@Nullable Dispatcher idle, Consumer consumer) {
        if (!(consumer instanceof MemberConsumer)) {
            return super.reuseOrCreateDispatcher(idle instanceof BucketDispatcher ? null : idle, consumer);
        }
        if (idle instanceof BucketDispatcher) {
            return idle;
        }
        if (idle != null) {
            idle.close();
        }
        return new BucketDispatcher(segment, this);
    }

    @Override
    protected Optional<CompletableFuture<Void>> checkForConsumerCompatibilityErrorWithDispatcher(
            Dispatcher busy, Consumer consumer) {
        boolean member = consumer instanceof MemberConsumer;
        if (busy instanceof BucketDispatcher) {
            return member
                    ? Optional.empty()
                    : Optional.of(CompletableFuture.failedFuture(new BrokerServiceException.ConsumerBusyException(
                            "Subscription " + getName() + " is in use by entry-buckets consumers. Close them first,"
                                    + " or use another subscription name")));
        }
        return member
                ? Optional.of(Admission.refuse("subscription " + getName() + " of " + segment.scalableTopic() + " "
                        + Refusal.BUSY + ". Close them first, or use another subscription name"))
                : super.checkForConsumerCompatibilityErrorWithDispatcher(busy, consumer);
    }

    /** Leaves out control consumers, so that stats show one row for each member, unless one tells of a stuck member. */
    @Override
    public CompletableFuture<SubscriptionStatsImpl> getStatsAsync(GetStatsOptions options) {
        return super.getStatsAsync(options).thenApply(stats -> {
            stats.consumers.removeIf(consumer -> Identity.isIn(consumer.metadata)
                    && Identity.Role.CONTROL.name().equals(consumer.metadata.get(Identity.ROLE))
                    && !consumer.metadata.containsKey(Stuck.PROPERTY));
            return stats;
        });
    }
}
