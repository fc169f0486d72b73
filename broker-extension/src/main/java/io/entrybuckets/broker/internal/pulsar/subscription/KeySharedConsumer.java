package io.entrybuckets.broker.internal.pulsar.subscription;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.keyshared.Ack;
import io.entrybuckets.broker.internal.keyshared.Seat;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.wire.Identity;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.client.api.transaction.TxnID;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.api.proto.CommandSubscribe.SubType;
import org.apache.pulsar.common.api.proto.KeySharedMeta;
import org.apache.pulsar.common.api.proto.KeySharedMode;
import org.apache.pulsar.common.api.proto.MessageIdData;
import org.apache.pulsar.common.policies.data.stats.ConsumerStatsImpl;
import org.apache.pulsar.common.stats.Rate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A stock Key_Shared consumer that we serve. What it says is queued for the event loop.
 *
 * <p>Pulsar builds it as a Failover consumer, and so keeps no state per message for it.
 */
public final class KeySharedConsumer extends TakenOverConsumer {
    /** In its stats, this property has the id by which lanes name it. */
    public static final String ID_PROPERTY = Identity.PREFIX + "consumer";

    private static final Logger LOG = LoggerFactory.getLogger(KeySharedConsumer.class);

    /** A consumer is disconnected if so many ids wait for the loop. By default it can hold 50,000 messages. */
    private static final int MAX_QUEUED_IDS = 1_000_000;

    /** One command of the consumer. */
    sealed interface Word {}

    /** The {@code receipt} is null unless the client waits for an answer. */
    record Acks(
            List<Ack> acks,
            @Nullable TxnID transaction,
            @Nullable CompletableFuture<Void> receipt) implements Word {}

    record Refusals(List<PartId> ids) implements Word {}

    record RefusalOfAll() implements Word {}

    private final long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    private final Rate acknowledged = new Rate();
    private final Rate redelivered = new Rate();

    /** Guards the words and their count. */
    private final Object queueLock = new Object();

    private List<Word> words = new ArrayList<>();
    private int queuedIds;
    private volatile @Nullable Activation activation;
    private volatile @Nullable Seat<ByteBuf> seat;
    private volatile long lastAckedAtMillis;

    public KeySharedConsumer(Consumer stock) {
        super(stock);
    }

    /** Ranges of a consumer's own choosing ignore slices, and one that takes messages out of order has nothing to gain. */
    public static boolean canServe(@Nullable SubType type, @Nullable KeySharedMeta policy) {
        return type == SubType.Key_Shared
                && policy != null
                && policy.getKeySharedMode() == KeySharedMode.AUTO_SPLIT
                && !policy.isAllowOutOfOrderDelivery();
    }

    long id() {
        return id;
    }

    void attachTo(Activation target) {
        activation = target;
    }

    void sitAt(Seat<ByteBuf> given) {
        seat = given;
    }

    long slices() {
        Seat<ByteBuf> present = seat;
        return present == null ? 0 : present.owned();
    }

    /** Or Pulsar would take a negative acknowledgement for a request to repeat everything. */
    @Override
    public SubType subType() {
        return SubType.Key_Shared;
    }

    // ---- What it says

    @Override
    public CompletableFuture<Void> messageAcked(CommandAck ack, boolean wantsReceipt) {
        return messageAcked(ack);
    }

    /** Pulsar 4 calls this form. As on stock, a cumulative acknowledgement counts for nothing. */
    @Override
    public CompletableFuture<Void> messageAcked(CommandAck ack) {
        lastAckedAtMillis = System.currentTimeMillis();
        CompletableFuture<Void> receipt = null;
        if (ack.getAckType() == CommandAck.AckType.Individual) {
            receipt = ack.hasRequestId() ? new CompletableFuture<>() : null;
            TxnID transaction = ack.hasTxnidMostBits() && ack.hasTxnidLeastBits()
                    ? new TxnID(ack.getTxnidMostBits(), ack.getTxnidLeastBits())
                    : null;
            List<Ack> acks = new ArrayList<>(ack.getMessageIdsCount());
            for (int n = 0; n < ack.getMessageIdsCount(); n++) {
                Ack one = ackOf(ack.getMessageIdAt(n));
                if (ack.hasValidationError() && one.id().part() != PartId.WHOLE) {
                    // The stored batch was sound, so a client that cannot read a part of it must not discard that.
                    LOG.warn(
                            "[{}] {} cannot read {} ({}). It stays unacknowledged",
                            getSubscription(),
                            consumerName(),
                            one.id(),
                            ack.getValidationError());
                } else {
                    acks.add(one);
                }
            }
            say(new Acks(acks, transaction, receipt), acks.size());
        }
        return receipt == null ? CompletableFuture.completedFuture(null) : receipt;
    }

    /** Rust's client names one message by its index, and sends no bit set. */
    private static Ack ackOf(MessageIdData id) {
        if (id.getAckSetsCount() > 0) {
            long[] left = new long[id.getAckSetsCount()];
            Arrays.setAll(left, id::getAckSetAt);
            return Ack.ofAllBut(partOf(id), BitSet.valueOf(left));
        }
        return id.getBatchIndex() < 0 ? Ack.ofAll(partOf(id)) : Ack.ofOne(partOf(id), id.getBatchIndex());
    }

    private static PartId partOf(MessageIdData id) {
        return PartId.of(id.getLedgerId(), id.getEntryId());
    }

    @Override
    public void redeliverUnacknowledgedMessages(List<MessageIdData> ids) {
        say(new Refusals(ids.stream().map(KeySharedConsumer::partOf).toList()), ids.size());
    }

    @Override
    public void redeliverUnacknowledgedMessages(long epoch) {
        say(new RefusalOfAll(), 0);
    }

    private void say(Word word, int ids) {
        boolean first;
        boolean tooMany;
        synchronized (queueLock) {
            first = words.isEmpty();
            words.add(word);
            queuedIds += ids + 1;
            tooMany = queuedIds > MAX_QUEUED_IDS;
        }
        if (first) {
            requireNonNull(activation).wordsArrived(this);
        } else if (tooMany) {
            LOG.warn(
                    "[{}] Disconnecting {}: it acknowledges far more than it was sent",
                    getSubscription(),
                    consumerName());
            disconnect();
        }
    }

    List<Word> takeWords() {
        synchronized (queueLock) {
            List<Word> taken = words;
            words = new ArrayList<>();
            queuedIds = 0;
            return taken;
        }
    }

    /** Its dispatcher has stopped, so what it has said counts for nothing. */
    void dropWords() {
        for (Word word : takeWords()) {
            if (word instanceof Acks acks && acks.receipt() != null) {
                acks.receipt().completeExceptionally(KeySharedHost.stopped());
            }
        }
    }

    // ---- Stats

    void count(int acknowledgedMessages, int redeliveredMessages) {
        acknowledged.recordEvent(acknowledgedMessages);
        redelivered.recordEvent(redeliveredMessages);
    }

    @Override
    public int getUnackedMessages() {
        Seat<ByteBuf> present = seat;
        return present == null ? 0 : present.unacknowledged();
    }

    @Override
    public boolean isBlocked() {
        return getMaxUnackedMessages() > 0 && getUnackedMessages() >= getMaxUnackedMessages();
    }

    @Override
    public long getMessageAckCounter() {
        return acknowledged.getTotalValue();
    }

    @Override
    public long getMessageRedeliverCounter() {
        return redelivered.getTotalValue();
    }

    @Override
    public void updateRates() {
        acknowledged.calculateRate();
        redelivered.calculateRate();
        super.updateRates();
    }

    @Override
    public ConsumerStatsImpl getStats() {
        ConsumerStatsImpl stats = super.getStats();
        stats.unackedMessages = getUnackedMessages();
        stats.blockedConsumerOnUnackedMsgs = isBlocked();
        stats.lastAckedTimestamp = lastAckedAtMillis;
        stats.messageAckRate = acknowledged.getValueRate();
        stats.msgRateRedeliver = redelivered.getValueRate();
        Map<String, String> properties = new HashMap<>(getMetadata());
        properties.put(ID_PROPERTY, Identity.label(id));
        stats.metadata = properties;
        return stats;
    }
}
