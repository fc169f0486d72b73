package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.catalog.Watch;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subscription on one segment, for as long as consumers are attached: its dispatcher and, on the anchor, its
 * coordinator. Any thread may call in; the state belongs to the {@link EventLoop}.
 */
final class Activation implements EventLoop.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(Activation.class);

    /** So that a bookie which does not answer cannot hold up an unload. */
    static final int LAST_WRITE_LIMIT_SECONDS = 5;

    /**
     * The two ends of an activation. Neither future fails: a write that does only repeats messages.
     *
     * @param closable the last state is stored, or will be by the cursor as it closes
     * @param idle no write is under way, so that the cursor may be used again
     */
    record Stop(CompletableFuture<Void> closable, CompletableFuture<Void> idle) {
        static final Stop DONE =
                new Stop(CompletableFuture.completedFuture(null), CompletableFuture.completedFuture(null));
    }

    private final Plugin plugin;
    private final Admission admission;
    private final Segment segment;
    private final SegmentSubscription subscription;
    private final BucketDispatcher dispatcher;
    private final EventLoop loop;
    private final CursorStore store;
    private final Watch<?> watch;

    private final CoordinatorHost coordinator;
    /** Whether the subscription was opted in for stock consumers when this began. A change of that ends it. */
    final boolean servesKeyShared;

    private final AtomicBoolean wakeQueued = new AtomicBoolean();

    /** Made on the first report for it, since an anchor may have control consumers only. */
    private @Nullable DispatchHost dispatch;

    /** Null until the topic is known to be scalable: only then has it a registration. */
    private @Nullable Watch<?> registration;

    /** Whether the cursor has its birth. It is written ahead of all else, and again after a write that has failed. */
    private CompletableFuture<Boolean> born = CompletableFuture.completedFuture(false);

    Activation(
            Plugin plugin,
            Admission admission,
            SegmentSubscription subscription,
            BucketDispatcher dispatcher,
            CompletableFuture<Void> predecessorStopped) {
        this.plugin = plugin;
        this.admission = admission;
        this.segment = subscription.segment();
        this.subscription = subscription;
        this.dispatcher = dispatcher;
        servesKeyShared = segment.servesKeyShared(subscription.getName());
        loop = segment.newLoop(this);
        store = new CursorStore(subscription);
        coordinator = new CoordinatorHost(
                plugin.settings(), plugin.topics(), segment.segmentId(), dispatcher.getName(), loop, store);
        watch = new Watch<>(plugin.changes(), plugin.topics().layoutOf(segment.wholeTopic()), loop, this::topicChanged);
        loop.execute(watch::start);
        predecessorStopped.whenComplete((done, error) -> loop.open());
    }

    void reportArrived(MemberConsumer member) {
        loop.execute(() -> {
            ensureBirth();
            Report report = member.takeReport();
            if (report instanceof GroupReport group) {
                coordinator.election.onReport(member, member.memberId(), group, EventLoop.nowMillis());
            } else if (report instanceof SegmentReport segment) {
                startedDispatch().onReport(member, segment);
            }
        });
    }

    /** Completes once the consumer has a seat, or never will. */
    CompletableFuture<Void> joined(KeySharedConsumer consumer) {
        CompletableFuture<Void> seated = new CompletableFuture<>();
        Runnable answer = () -> seated.complete(null);
        loop.execute(
                () -> {
                    try {
                        startedDispatch().onStock(stock -> stock.onJoined(consumer));
                    } finally {
                        answer.run();
                    }
                },
                answer);
        return seated;
    }

    void wordsArrived(KeySharedConsumer consumer) {
        loop.execute(() -> startedDispatch().onStock(stock -> stock.onWords(consumer)), consumer::dropWords);
    }

    void closed(KeySharedConsumer consumer) {
        loop.execute(() -> {
            subscription.observer().onClosed(consumer.id(), consumer);
            startedDispatch().onStock(stock -> stock.onClosed(consumer));
        });
    }

    void transactionEnded() {
        loop.execute(() -> {
            if (dispatch != null) {
                dispatch.onStock(KeySharedHost::onTransactionEnded);
            }
        });
    }

    private void ensureBirth() {
        if (!born.getNow(true) && store.birth().equals(Birth.NONE)) {
            born = store.writeBirth(Long.toHexString(ThreadLocalRandom.current().nextLong()));
        }
    }

    CompletableFuture<Boolean> writeSought(String ids) {
        return ask(() -> store.writeSought(ids)).thenCompose(written -> written);
    }

    CompletableFuture<Boolean> skip(Skip skip) {
        return ask(() -> startedDispatch().onSkip(skip));
    }

    CompletableFuture<Boolean> coordinate(Predicate<CoordinatorHost> action) {
        return ask(() -> action.test(coordinator));
    }

    private <T> CompletableFuture<T> ask(Supplier<T> task) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        Runnable refuse = () -> answer.completeExceptionally(
                new Refused("The subscription has just been unloaded or moved: try again."));
        loop.execute(
                () -> {
                    try {
                        answer.complete(task.get());
                    } finally {
                        refuse.run();
                    }
                },
                refuse);
        return answer;
    }

    private DispatchHost startedDispatch() {
        if (dispatch == null) {
            dispatch = new DispatchHost(
                    plugin.settings(), servesKeyShared, plugin.windowBudget(), subscription, dispatcher, loop, store);
        }
        return dispatch;
    }

    void closed(MemberConsumer member) {
        loop.execute(() -> {
            if (member.isControl()) {
                subscription.observer().onClosed(member.memberId(), member);
                coordinator.election.onClosed(member, member.memberId(), EventLoop.nowMillis());
            } else if (dispatch != null) {
                dispatch.onClosed(member);
            }
        });
    }

    /** Has the dispatcher look at permits, the mark-delete position and the end of the log again. */
    void wake() {
        if (wakeQueued.compareAndSet(false, true)) {
            loop.execute(() -> {
                wakeQueued.set(false);
                if (dispatch != null) {
                    dispatch.onTick();
                }
            });
        }
    }

    /** Only on the loop's thread. */
    @Nullable
    DispatchHost dispatch() {
        return dispatch;
    }

    /** Only on the loop's thread. */
    Map<Long, Long> awaited() {
        return coordinator
                .election
                .coordinator()
                .map(running -> running.awaited(EventLoop.nowMillis()))
                .orElse(Map.of());
    }

    /** Only on the loop. */
    void wakeIn(int millis) {
        loop.wakeAt(EventLoop.nowMillis() + millis);
    }

    /** Stores the last state. */
    Stop stop() {
        CompletableFuture<Void> written = closeLoop();
        CompletableFuture<CompletableFuture<Void>> lastWrite = written.thenApply(done -> written)
                .orTimeout(LAST_WRITE_LIMIT_SECONDS, TimeUnit.SECONDS)
                .exceptionallyAsync(late -> store.writeOutOfTurn(), segment.thread());
        return new Stop(
                lastWrite.handle((started, error) -> null),
                CompletableFuture.allOf(written, lastWrite.thenCompose(write -> write))
                        .exceptionally(error -> null));
    }

    /** Completes when its writes have ended. */
    private CompletableFuture<Void> closeLoop() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        loop.close(
                () -> {
                    try {
                        watch.close();
                        if (registration != null) {
                            registration.close();
                        }
                        if (dispatch != null) {
                            dispatch.close();
                        }
                    } finally {
                        store.idle().thenRun(() -> stopped.complete(null));
                    }
                },
                () -> stopped.complete(null));
        return stopped;
    }

    /** Whether the last watermarks are stored. Only once it has stopped. */
    boolean hasStored() {
        return store.hasStoredWatermarks();
    }

    private void registrationChanged(boolean deleted) {
        if (deleted) {
            dispatcher.refuseAll(Admission.deleted(subscription.getName(), segment.wholeTopic()));
        }
    }

    private void topicChanged(Optional<TopicLayout> found) {
        segment.followOptIn();
        if (found.isEmpty()) {
            // They reconnect, and learn from Pulsar that the topic is gone.
            dispatcher.disconnectAllConsumers();
        } else if (found.get().enabled()) {
            followRegistration(found.get());
            subscription.observer().onLayout(found.get().layout());
            coordinator.onTopic(found.get());
        } else {
            dispatcher.refuseAll(Admission.notEnabled(found.get().name()));
        }
    }

    private void followRegistration(TopicLayout layout) {
        if (layout.isClassic() || registration != null) {
            return;
        }
        String name = subscription.getName();
        Watch.Source<Boolean> deletion =
                plugin.topics().scalable().orElseThrow().deletionOf(layout.name(), name);
        registration = new Watch<>(plugin.changes(), deletion, loop, this::registrationChanged);
        registration.start();
        if (Topics.isClassic(segment.wholeTopic())
                && segment.segmentId() == layout.layout().anchor()) {
            // The migration carries over only those that had stored something. If this fails, the members' return does
            // it.
            admission.registerOnce(name, false, layout).exceptionally(error -> {
                loop.execute(dispatcher::disconnectAllConsumers);
                return null;
            });
        }
    }

    @Override
    public long nextDeadlineMillis() {
        return Math.min(
                coordinator.election.nextDeadlineMillis(),
                dispatch == null ? Time.NEVER : dispatch.nextDeadlineMillis());
    }

    @Override
    public void onTick() {
        coordinator.election.onTick(EventLoop.nowMillis());
        if (dispatch != null) {
            dispatch.onTick();
        }
    }

    @Override
    public void afterTask() {
        if (dispatch != null) {
            dispatch.afterTask();
        }
    }

    /** A bug of ours costs this subscription a reconnect. The state in memory is not trusted, so none is stored. */
    @Override
    public void onFault(Throwable fault) {
        store.refuseWrites();
        dispatcher.disconnectAllConsumers();
        // Last, since logging may itself run out of memory.
        LOG.error("[{}] entry-buckets has failed here, and starts again from the cursor", dispatcher.getName(), fault);
    }
}
