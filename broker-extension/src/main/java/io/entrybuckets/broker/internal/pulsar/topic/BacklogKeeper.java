package io.entrybuckets.broker.internal.pulsar.topic;

import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.ClassicCatalog;
import io.entrybuckets.broker.internal.pulsar.catalog.MetadataChanges;
import io.entrybuckets.broker.internal.pulsar.catalog.ScalableCatalog;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.subscription.BucketSubscription;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.pulsar.common.api.proto.CommandSubscribe.InitialPosition;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a log keep its messages for subscriptions whose consumers are away. Pulsar trims what no cursor needs, and it
 * leaves a new segment without one after a migration, or when a split overlaps a subscription's registration. Nor does
 * it know of subscriptions to a whole namespace.
 */
final class BacklogKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(BacklogKeeper.class);
    private static final int RETRY_SECONDS = 2;

    /** A migrated topic has been given our subscriptions. It happens once, so one that is deleted stays so. */
    private static final String CARRIED_OVER_PROPERTY = Identity.PREFIX + "carried-over";

    private final SegmentTopic log;
    private final Topics topics;
    private final MetadataChanges changes;
    private final Admission admission;
    private final AtomicBoolean retrying = new AtomicBoolean();
    private final Runnable onChange;
    private volatile boolean migrated;
    private volatile boolean written;
    private volatile boolean closed;

    BacklogKeeper(SegmentTopic log, Topics topics, MetadataChanges changes, Admission admission) {
        this.log = log;
        this.topics = topics;
        this.changes = changes;
        this.admission = admission;
        onChange = () -> retryOnFailure(this::checkNamespace);
    }

    /** Whether this is a partition of an enabled topic that has become scalable. */
    boolean isMigrated() {
        return migrated;
    }

    /** For a log that has been loaded. A segment's topic may be enabled later, or its namespace get a subscription. */
    void start() {
        synchronized (this) {
            if (!closed && !Topics.isClassic(log.wholeTopic())) {
                changes.add(topics.layoutOf(log.wholeTopic()).paths(), onChange);
            }
        }
        check();
    }

    void onFirstWrite() {
        written = true;
        check();
    }

    /** Puts right what is missing. The future never fails: after a failure this goes on until the log is closed. */
    CompletableFuture<Void> check() {
        return retryOnFailure(catalog -> Topics.isClassic(log.wholeTopic())
                ? checkPartition(catalog)
                : CompletableFuture.allOf(checkSegment(catalog), checkNamespace(catalog)));
    }

    synchronized void close() {
        closed = true;
        if (!Topics.isClassic(log.wholeTopic())) {
            changes.remove(topics.layoutOf(log.wholeTopic()).paths(), onChange);
        }
    }

    private CompletableFuture<Void> retryOnFailure(Function<ScalableCatalog, CompletableFuture<Void>> check) {
        return CompletableFuture.completedFuture(topics.scalable())
                .thenCompose(scalable ->
                        scalable.filter(catalog -> !closed).map(check).orElseGet(BacklogKeeper::done))
                .exceptionally(error -> {
                    retry(error);
                    return null;
                });
    }

    private void retry(Throwable error) {
        if (retrying.compareAndSet(false, true)) {
            LOG.warn(
                    "[{}] Cannot check the subscriptions' cursors, and will try again: {}",
                    log.getName(),
                    error.toString());
            CompletableFuture.delayedExecutor(RETRY_SECONDS, TimeUnit.SECONDS).execute(() -> {
                retrying.set(false);
                check();
            });
        }
    }

    /** The anchor knows which subscriptions are ours, so it registers them with the scalable topic. */
    private CompletableFuture<Void> checkPartition(ScalableCatalog catalog) {
        List<String> ours = log.getSubscriptions().values().stream()
                .filter(subscription -> subscription instanceof BucketSubscription each && each.hasHadMembers())
                .map(subscription -> subscription.getName())
                .toList();
        if (ours.isEmpty() && !log.isSealed()) {
            return done();
        }
        return topics.read(log.wholeTopic()).thenCompose(found -> {
            TopicLayout topic =
                    found.filter(each -> each.enabled() && !each.isClassic()).orElse(null);
            migrated = topic != null && topic.logs().containsValue(log.getName());
            if (topic == null || !migrated || topic.layout().anchor() != log.segmentId() || isCarriedOver(topic)) {
                return done();
            }
            return FutureUtil.waitForAll(ours.stream()
                            .map(name -> admission.registerOnce(name, false, topic))
                            .toList())
                    .thenCompose(registered -> catalog.setFlag(topic.name(), CARRIED_OVER_PROPERTY, true));
        });
    }

    private CompletableFuture<Void> checkSegment(ScalableCatalog catalog) {
        return topics.adopt(log.wholeTopic(), false)
                .thenCompose(adopted -> topics.read(log.wholeTopic(), false))
                .thenCompose(found -> found.filter(topic -> topic.enabled() && !log.isSealed())
                        .map(topic -> createCursors(catalog, topic.name())
                                .thenCompose(created -> loadAnchorIfNotCarriedOver(topic)))
                        .orElseGet(BacklogKeeper::done));
    }

    /** An empty segment has nothing to lose, and Pulsar may still be creating the others. */
    private CompletableFuture<Void> checkNamespace(ScalableCatalog catalog) {
        if (!written && log.getManagedLedger().getNumberOfEntries() == 0) {
            return done();
        }
        return topics.read(log.wholeTopic(), false)
                .thenCompose(found -> found.filter(TopicLayout::enabled)
                        .map(catalog.namespaceSubscriptions()::giveToAll)
                        .orElseGet(BacklogKeeper::done));
    }

    private CompletableFuture<Void> createCursors(ScalableCatalog catalog, TopicName topic) {
        return catalog.registered(topic, name -> log.getSubscription(name) == null)
                .thenCompose(missing -> FutureUtil.waitForAll(missing.stream()
                        .map(name -> log.createSubscription(name, InitialPosition.Earliest, false, null))
                        .toList()));
    }

    /** Its broker may have died in the middle of the migration, and nothing else need ever load it again. */
    private CompletableFuture<Void> loadAnchorIfNotCarriedOver(TopicLayout topic) {
        long anchor = topic.layout().anchor();
        return anchor >= topic.layout().partitions() || isCarriedOver(topic)
                ? done()
                : ClassicCatalog.subscriptionsOf(log.pulsar(), topic.logOf(anchor))
                        .thenAccept(loaded -> {});
    }

    private static boolean isCarriedOver(TopicLayout topic) {
        return topic.properties().containsKey(CARRIED_OVER_PROPERTY);
    }

    private static CompletableFuture<Void> done() {
        return CompletableFuture.completedFuture(null);
    }
}
