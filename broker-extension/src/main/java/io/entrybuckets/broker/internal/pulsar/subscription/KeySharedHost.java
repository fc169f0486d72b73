package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.WindowBudget;
import io.entrybuckets.broker.internal.keyshared.Seat;
import io.entrybuckets.broker.internal.keyshared.StockConsumers;
import io.entrybuckets.broker.internal.keyshared.StockConsumers.Messages;
import io.entrybuckets.broker.internal.keyshared.StockHost;
import io.entrybuckets.broker.internal.lanes.SegmentDispatcher;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.pulsar.log.EventLoop;
import io.entrybuckets.broker.internal.pulsar.log.LogReader;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.subscription.KeySharedConsumer.Acks;
import io.entrybuckets.broker.internal.pulsar.subscription.KeySharedConsumer.Refusals;
import io.entrybuckets.broker.internal.pulsar.subscription.KeySharedConsumer.Word;
import io.entrybuckets.broker.internal.status.Holdups;
import io.entrybuckets.broker.internal.status.Holdups.Stuck;
import io.entrybuckets.broker.internal.status.Snapshot;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.entry.RawHash;
import io.entrybuckets.proto.internal.entry.SlicedBatch;
import io.entrybuckets.proto.internal.wire.Identity;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects {@link StockConsumers} to the broker. Owned by the event loop. */
final class KeySharedHost implements StockHost<ByteBuf> {
    private static final Logger LOG = LoggerFactory.getLogger(KeySharedHost.class);

    private record Seated(KeySharedConsumer consumer, Seat<ByteBuf> seat, PartSender sender) {}

    /** An answer that waits for a write of the watermarks. */
    private record Receipt(long ticket, CompletableFuture<Void> answer) {}

    private final SegmentSubscription subscription;
    private final Segment segment;
    private final BucketDispatcher dispatcher;
    private final SegmentDispatcher<ByteBuf> lanes;
    private final EventLoop loop;
    private final WindowBudget.Share openShare;
    private final PulsarAcks pulsarAcks;
    private final StockConsumers<ByteBuf> consumers;
    private final Map<Long, Seated> seated = new LinkedHashMap<>();
    private final Deque<Receipt> receipts = new ArrayDeque<>();
    private Offset readTo = Offset.START;
    private Map<Consumer, Long> targets = Map.of();
    private boolean warned;

    KeySharedHost(
            Settings settings,
            WindowBudget budget,
            SegmentSubscription subscription,
            BucketDispatcher dispatcher,
            SegmentDispatcher<ByteBuf> lanes,
            EventLoop loop) {
        this.subscription = subscription;
        this.dispatcher = dispatcher;
        this.lanes = lanes;
        this.loop = loop;
        segment = subscription.segment();
        openShare = budget.new Share();
        pulsarAcks = new PulsarAcks(subscription);
        consumers = new StockConsumers<>(
                lanes,
                this,
                settings.get(Settings.Key.REVOKE_DEADLINE_MILLIS),
                segment.pulsar().getConfig().getDispatcherEntryFilterRescheduledMessageDelay());
    }

    static BrokerServiceException stopped() {
        return new BrokerServiceException.ServiceUnitNotReadyException("The subscription is being unloaded or moved");
    }

    /** Pulsar's limits are off at 0. */
    static int orUnlimited(int limit) {
        return limit > 0 ? limit : Integer.MAX_VALUE;
    }

    // ---- Events. A tick must follow each

    void onJoined(KeySharedConsumer consumer) {
        PartSender sender = new PartSender(consumer, dispatcher);
        Seat<ByteBuf> seat = consumers.join(consumer.id(), sender, EventLoop.nowMillis());
        seated.put(consumer.id(), new Seated(consumer, seat, sender));
        consumer.sitAt(seat);
        if (segment.isSealed() && subscription.getCursor().getNumberOfEntriesInBacklog(false) == 0) {
            consumer.reachedEndOfTopic();
        }
    }

    void onClosed(KeySharedConsumer consumer) {
        Seated gone = seated.remove(consumer.id());
        if (gone != null) {
            consumers.leave(gone.seat(), EventLoop.nowMillis());
        }
    }

    void onWords(KeySharedConsumer consumer) {
        Seated speaker = seated.get(consumer.id());
        if (speaker == null) {
            consumer.dropWords();
            return;
        }
        for (Word word : consumer.takeWords()) {
            if (word instanceof Acks acks && acks.transaction() != null) {
                acknowledge(speaker.seat(), acks, acks.transaction());
            } else if (word instanceof Acks acks) {
                consumer.count(consumers.acknowledge(speaker.seat(), acks.acks(), EventLoop.nowMillis()), 0);
                answer(acks.receipt());
            } else {
                consumer.count(
                        0,
                        word instanceof Refusals refusals
                                ? consumers.refuse(speaker.seat(), refusals.ids())
                                : consumers.refuseAll(speaker.seat()));
            }
        }
    }

    /** As on stock, a receipt waits for storage only where the operator has turned off the pacing of the cursor's writes. */
    private void answer(@Nullable CompletableFuture<Void> receipt) {
        if (receipt != null && segment.ledger().getConfig().getThrottleMarkDelete() > 0) {
            receipt.complete(null);
        } else if (receipt != null) {
            receipts.add(new Receipt(lanes.proof().request(), receipt));
        }
    }

    private void acknowledge(Seat<ByteBuf> seat, Acks acks, TxnID transaction) {
        List<Messages> named = acks.acks().stream()
                .flatMap(ack -> Stream.ofNullable(consumers.resolve(ack)))
                .toList();
        CompletableFuture<Void> receipt = Objects.requireNonNullElseGet(acks.receipt(), CompletableFuture::new);
        Exception refusal = pulsarAcks.refusalOf(named, acks.acks().size());
        if (refusal != null) {
            receipt.completeExceptionally(refusal);
            return;
        }
        pulsarAcks.acknowledge(transaction, named).whenComplete((done, error) -> {
            loop.execute(() -> {
                consumers.onPending(seat, named, error == null, EventLoop.nowMillis());
                dispatcher.wake();
            });
            if (error == null) {
                receipt.complete(null);
            } else {
                receipt.completeExceptionally(error);
            }
        });
    }

    void onTransactionEnded() {
        consumers.onTransactionEnded(EventLoop.nowMillis());
    }

    void onTick() {
        consumers.onTick(EventLoop.nowMillis());
        if (targets.size() != seated.size()
                || seated.values().stream()
                        .anyMatch(one -> !Long.valueOf(one.seat().target()).equals(targets.get(one.consumer())))) {
            targets = seated.values().stream()
                    .collect(Collectors.toUnmodifiableMap(
                            Seated::consumer, one -> one.seat().target()));
            dispatcher.showTargets(targets);
        }
    }

    long nextDeadlineMillis() {
        return consumers.nextDeadlineMillis();
    }

    void afterTask() {
        consumers.trim();
        while (!receipts.isEmpty() && lanes.proof().isGiven(receipts.element().ticket())) {
            receipts.remove().answer().complete(null);
        }
        Offset furthest = lanes.singles().reach.furthest(Slices.ALL);
        if (!isEmpty() && readTo.isBefore(furthest)) {
            readTo = furthest;
            subscription.showReadTo(furthest);
        }
    }

    void close() {
        dispatcher.showTargets(Map.of());
        openShare.limitBytes(0);
        receipts.forEach(receipt -> receipt.answer().completeExceptionally(stopped()));
    }

    // ---- Effects

    @Override
    public @Nullable OpenBatch open(LogEntry<ByteBuf> batch) {
        OpenBatch open = SlicedBatch.open(
                batch.data(), batch.stamp(), segment.pulsar().getConfig().getMaxMessageSize());
        if (open == null && !warned) {
            warned = true;
            LOG.warn(
                    "[{}] Batch {} is damaged or too large to open. Such batches go whole to one consumer, at most three times a minute",
                    dispatcher.getName(),
                    batch.start());
        }
        return open;
    }

    @Override
    public int wholeHashOf(LogEntry<ByteBuf> entry) {
        MessageMetadata metadata = LogReader.metadataOf(entry.data());
        return metadata == null ? 0 : RawHash.of(metadata);
    }

    @Override
    public long openLimitBytes(long usedBytes) {
        return openShare.limitBytes(usedBytes);
    }

    @Override
    public boolean countDamaged(Offset batch) {
        return subscription.damagedBatches().count(batch, EventLoop.nowMillis());
    }

    @Override
    public int maxUnacknowledged() {
        return orUnlimited(segment.topic().getMaxUnackedMessagesOnSubscription());
    }

    @Override
    public PartId nameOf(PartId part) {
        return subscription.soughtIds().nameOf(part);
    }

    // ---- What an operator may ask

    boolean isEmpty() {
        return seated.isEmpty();
    }

    long openBytes() {
        return consumers.openBytes();
    }

    Map<Long, String> names() {
        return seated.values().stream()
                .collect(Collectors.toMap(one -> one.consumer().id(), one -> Observer.nameOf(one.consumer())));
    }

    List<Snapshot.Member> describe(long nowMillis) {
        return seated.values().stream()
                .map(one -> {
                    long silentMillis = consumers.silentMillis(one.seat(), nowMillis);
                    Snapshot.Stock stock = new Snapshot.Stock(
                            one.seat().unacknowledged(), silentMillis < subscription.leaseMillis() ? 0 : silentMillis);
                    return new Snapshot.Member(
                            Identity.label(one.consumer().id()),
                            one.consumer().subType().name(),
                            one.sender().sent.rounded(nowMillis),
                            null,
                            null,
                            stock);
                })
                .toList();
    }

    /** Returns the oldest message that a consumer has, if it is a stock one. */
    Optional<Holdups.Oldest> oldestOf(long id) {
        return Optional.ofNullable(seated.get(id))
                .flatMap(one -> consumers.oldest(one.seat(), EventLoop.nowMillis()))
                .map(oldest -> {
                    Stuck ifHeldLong = oldest.sure() ? Stuck.YES : Stuck.UNSURE;
                    return new Holdups.Oldest(
                            oldest.message(), oldest.heldMillis() < subscription.leaseMillis() ? Stuck.NO : ifHeldLong);
                });
    }
}
