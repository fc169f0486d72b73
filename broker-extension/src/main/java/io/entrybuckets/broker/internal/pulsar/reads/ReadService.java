package io.entrybuckets.broker.internal.pulsar.reads;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.PartitionBirths;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.catalog.Watch;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.OwnershipProof;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.reads.LogReads;
import io.entrybuckets.broker.internal.reads.ReadBudget;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.entry.TopicNames;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Loss;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves the reads of one log, from its first read or indexed write until it is closed. It decides whether this copy may
 * answer, and what that takes. Its event loop owns all but the links.
 */
public final class ReadService implements EventLoop.Owner {

    private static final Logger LOG = LoggerFactory.getLogger(ReadService.class);

    /** The index takes in new entries this long after the first of them, unless a read needs it sooner. */
    private static final int INDEX_DELAY_MILLIS = 20;

    private static final int MAX_LINKS = 10_000;
    private static final int MAX_QUEUED_READS = 20_000;

    private final Segment segment;
    private final Plugin plugin;
    private final Losses losses;
    private final Consumer<ReadService> onFailed;
    private final EventLoop loop;
    private final OwnershipProof ownership;
    private final @Nullable PartitionBirths partitions;
    private final StoredLog log;
    private final LogReads reads;
    private final Watch<?> watch;
    private final String ownName;
    private final String origin;

    /** Guarded by this, as is {@link #closed}. */
    private final Set<ReaderConsumer> links = new HashSet<>();

    private boolean closed;

    /** Whether the loop wants to hear of the next write. It hears of one, and then asks again. */
    private final AtomicBoolean listening = new AtomicBoolean(true);

    /** Reads that the loop has yet to see. It is shut to them while transactions are recovered. */
    private final AtomicInteger queued = new AtomicInteger();

    private @Nullable TopicLayout known;

    /** The latest that the watch or a proof has seen. */
    private long layoutEpoch = Long.MIN_VALUE;

    /** {@code onFailed} hears that this service is closing itself, so that the next read needs a new one. */
    public ReadService(Plugin plugin, Segment segment, Losses losses, Consumer<ReadService> onFailed) {
        this.segment = segment;
        this.plugin = plugin;
        this.losses = losses;
        this.onFailed = onFailed;
        loop = segment.newLoop(this);
        ownership = new OwnershipProof(segment, plugin.barrier());
        partitions = TopicNames.isPartition(TopicName.get(segment.name()))
                ? new PartitionBirths(plugin.pulsar(), plugin.changes(), segment.wholeTopic())
                : null;
        log = new StoredLog(segment, this::prove, loop);
        HashFunction hash = Hashing.murmur3_128(ThreadLocalRandom.current().nextInt());
        reads = new LogReads(
                log,
                plugin.settings().get(Settings.Key.READ_SCAN_ENTRIES),
                plugin.indexBudget(),
                ReadBudget.OF_BROKER,
                key -> hash.hashBytes(key.getBytes(UTF_8)).asLong());
        watch = new Watch<>(plugin.changes(), plugin.topics().layoutOf(segment.wholeTopic()), loop, this::onLayout);
        ownName = TopicNames.inTokens(segment.wholeTopic());
        origin =
                segment.topic().getShadowSourceTopic().map(TopicNames::inTokens).orElse(ownName);
    }

    public void start() {
        loop.execute(watch::start);
        // Until then, Pulsar cannot tell which transactions have aborted.
        segment.topic().checkIfTransactionBufferRecoverCompletely().whenComplete((recovered, failure) -> {
            if (failure != null) {
                loop.fail(failure);
            }
            loop.open();
        });
    }

    /** From any thread. It fails with a {@link ReadRefusal}. */
    public CompletableFuture<LogAnswer> read(LogRequest request) {
        if (queued.get() >= MAX_QUEUED_READS) {
            return failedFuture(
                    new ReadRefusal(Kind.UNAVAILABLE, segment.name() + " is busy, or still loading: try again"));
        }
        queued.incrementAndGet();
        CompletableFuture<LogAnswer> answer = new CompletableFuture<>();
        loop.execute(
                () -> completedFuture(request).thenCompose(this::admit).whenComplete((found, failure) -> {
                    if (failure == null) {
                        answer.complete(found);
                    } else {
                        answer.completeExceptionally(ReadRefusal.in(failure).orElseGet(() -> failed(failure)));
                    }
                }),
                () -> answer.completeExceptionally(moved()));
        return answer;
    }

    /** On the thread that confirms writes, for each of them. */
    public void onAppended() {
        if (listening.get() && listening.compareAndSet(true, false)) {
            loop.execute(() -> {
                if (reads.isWaitingForLog()) {
                    onTick();
                } else {
                    loop.wakeAt(EventLoop.nowMillis() + INDEX_DELAY_MILLIS);
                }
            });
        }
    }

    /** From any thread. */
    public CompletableFuture<ReaderConsumer> attach(SubscriptionOption option) {
        ReaderConsumer link = new ReaderConsumer(segment.topic(), this, option);
        return add(link)
                ? completedFuture(link)
                : failedFuture(new BrokerServiceException.ServiceUnitNotReadyException(
                        segment.name() + " is closing, or has too many readers"));
    }

    private synchronized boolean add(ReaderConsumer link) {
        return !closed && links.size() < MAX_LINKS && links.add(link);
    }

    synchronized void remove(ReaderConsumer link) {
        links.remove(link);
    }

    public synchronized List<ReaderConsumer> links() {
        return List.copyOf(links);
    }

    /** From any thread. Readers look the log's owner up again. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        links().forEach(ReaderConsumer::disconnect);
        loop.close(
                () -> {
                    watch.close();
                    reads.close(moved());
                    log.close();
                },
                () -> {});
    }

    @Override
    public long nextDeadlineMillis() {
        return reads.nextDeadlineMillis();
    }

    @Override
    public void onTick() {
        listening.set(true);
        reads.onTick(EventLoop.nowMillis());
    }

    @Override
    public void onFault(Throwable fault) {
        onFailed.accept(this);
        close();
        LOG.error("[{}] Reads have failed, and start over with the next one", segment.name(), fault);
    }

    private void onLayout(Optional<TopicLayout> layout) {
        known = layout.filter(TopicLayout::enabled).orElse(null);
        layout.ifPresent(found -> onEpoch(found.layout().epoch()));
        reads.setIndexed(isIndexed());
        if (!isIndexed()) {
            log.stopFollowing();
        }
    }

    private void onEpoch(long epoch) {
        layoutEpoch = Math.max(layoutEpoch, epoch);
    }

    private boolean isIndexed() {
        return known != null && known.keyIndex();
    }

    /**
     * Adding partitions seals nothing, and they may take writes before the watch hears of them. So the proof of the
     * last partition, which every read of the whole topic asks, also counts them.
     */
    private CompletableFuture<Void> prove() {
        PartitionBirths counted = partitions;
        if (counted == null
                || (known != null && segment.segmentId() < known.layout().partitions() - 1)) {
            return ownership.prove();
        }
        // The loop hears of the count before it hears of the proof.
        return ownership.prove(() ->
                counted.count().thenAccept(count -> loop.execute(() -> onEpoch(Layout.classicEpoch(count)))));
    }

    private CompletableFuture<LogAnswer> admit(LogRequest request) {
        queued.decrementAndGet();
        String tokenTopic = request.tokenTopic();
        if (plugin.settingsFault() != null) {
            throw new ReadRefusal(
                    Kind.FAILED,
                    "Broker " + plugin.pulsar().getBrokerId() + " has a bad setting: " + plugin.settingsFault());
        } else if (segment.topic().isFenced()) {
            throw moved();
        } else if (tokenTopic != null && !tokenTopic.equals(origin) && !tokenTopic.equals(ownName)) {
            throw new ReadRefusal(
                    Kind.FOREIGN_TOKEN,
                    "The token is of topic " + tokenTopic + ", not of " + origin + ": keep one token for each topic");
        }
        boolean sealed = segment.isSealed();
        boolean prove = needsProof(request, sealed);
        // A sealed log cannot change, so any copy is current. What is left to know is whether its keys have gone on to
        // other segments, which take no write before the layout lists them.
        boolean needsFreshLayout = sealed && request.wantsEveryWrite() && !request.sealed();
        return known != null && !needsFreshLayout
                ? answer(request, prove, known)
                : freshLayout().thenCompose(layout -> answer(request, prove, layout));
    }

    private CompletableFuture<TopicLayout> freshLayout() {
        CompletableFuture<Optional<TopicLayout>> layout = new CompletableFuture<>();
        plugin.topics()
                .read(segment.wholeTopic())
                .whenComplete((found, failure) -> loop.execute(
                        () -> {
                            if (failure == null) {
                                layout.complete(found);
                            } else {
                                layout.completeExceptionally(noMetadata());
                            }
                        },
                        () -> layout.completeExceptionally(moved())));
        return layout.thenApply(this::enabled);
    }

    private boolean needsProof(LogRequest request, boolean sealed) {
        if (!request.wantsEveryWrite()) {
            return false;
        } else if (segment.topic().getShadowSourceTopic().isPresent()) {
            throw new ReadRefusal(
                    Kind.MIRROR,
                    segment.wholeTopic() + " is a mirror, and cannot know of every write: read "
                            + segment.topic().getShadowSourceTopic().get().getPartitionedTopicName()
                            + (request.level() == Level.LINEARIZABLE
                                    ? ", or pass the token of a linearizable read of that to an at-least read here"
                                    : " with this token first, and use the token that it gives"));
        } else if (segment.topic().isMigrated()) {
            throw new ReadRefusal(
                    Kind.FAILED,
                    segment.wholeTopic() + " has moved to another cluster, which takes its writes now: read it there");
        }
        return !sealed;
    }

    private TopicLayout enabled(Optional<TopicLayout> found) {
        TopicLayout layout = found.orElseThrow(
                () -> new ReadRefusal(Kind.NO_TOPIC, "Topic " + segment.wholeTopic() + " does not exist"));
        if (!layout.enabled()) {
            throw new ReadRefusal(
                    Kind.NOT_ENABLED, Admission.notEnabled(layout.name()).reason());
        }
        return layout;
    }

    private CompletableFuture<LogAnswer> answer(LogRequest request, boolean prove, TopicLayout layout) {
        if (log.end().isBefore(request.atLeast())) {
            listening.set(true);
        }
        boolean indexed = isIndexed();
        return reads.read(request, prove, EventLoop.nowMillis())
                .exceptionallyCompose(failure -> !indexed
                                && request.query() instanceof Query.Key
                                && ReadRefusal.in(failure, Kind.SCAN_LIMIT).isPresent()
                        ? unlessJustIndexed(failure)
                        : failedFuture(failure))
                .thenCompose(found -> {
                    long epoch = Math.max(layoutEpoch, layout.layout().epoch());
                    StoredMessage message = (StoredMessage) found.message().orElse(null);
                    return loss(request, found)
                            .thenCombine(
                                    writtenAfterMillis(request, message),
                                    (loss, millis) -> new LogAnswer(origin, found.end(), epoch, message, loss, millis));
                });
    }

    /** It matters only where the reader may go on to another log, and the reader may know more logs than we do. */
    private CompletableFuture<Loss> loss(LogRequest request, LogReads.Found found) {
        return found.message().isEmpty()
                        && request.query() instanceof Query.Key
                        && !segment.name().equals(segment.wholeTopic().toString())
                        && (request.level() != Level.EVENTUAL || !Topics.isClassic(segment.wholeTopic()))
                ? losses.loss().exceptionally(failure -> {
                    throw noMetadata();
                })
                : completedFuture(Loss.NONE);
    }

    private CompletableFuture<Long> writtenAfterMillis(LogRequest request, @Nullable StoredMessage message) {
        return message != null
                        && partitions != null
                        && request.query() instanceof Query.Key
                        && request.level() != Level.EVENTUAL
                ? losses.writtenAfterMillis(message.place().ledger())
                : completedFuture(0L);
    }

    /** The watch hears of a new index a moment after the operator does. */
    private <T> CompletableFuture<T> unlessJustIndexed(Throwable scanLimit) {
        return freshLayout()
                .thenCompose(layout -> failedFuture(
                        layout.keyIndex()
                                ? new ReadRefusal(
                                        Kind.UNAVAILABLE,
                                        "The key index of " + segment.name() + " is starting: try again")
                                : scanLimit));
    }

    private ReadRefusal moved() {
        return new ReadRefusal(Kind.MOVED, segment.name() + " is moving to another broker: try again");
    }

    private static ReadRefusal noMetadata() {
        return new ReadRefusal(Kind.UNAVAILABLE, "The metadata store does not answer: try again");
    }

    /** From any thread. */
    ReadRefusal failed(Throwable failure) {
        if (FutureUtil.unwrapCompletionException(failure) instanceof Error error) {
            loop.fail(error);
        }
        LOG.error("[{}] A read has failed", segment.name(), failure);
        return new ReadRefusal(
                Kind.FAILED,
                "Broker " + plugin.pulsar().getBrokerId() + " has failed to read " + segment.name()
                        + ": its log has the details");
    }
}
