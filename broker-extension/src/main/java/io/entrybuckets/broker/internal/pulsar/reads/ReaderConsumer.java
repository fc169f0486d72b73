package io.entrybuckets.broker.internal.pulsar.reads;

import io.entrybuckets.broker.internal.pulsar.Unstored;
import io.entrybuckets.broker.internal.reads.ReadBudget;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.proto.internal.reads.Piece;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import io.entrybuckets.proto.internal.walk.ReadCodec;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.lang.reflect.Proxy;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.Subscription;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.api.proto.CommandSubscribe.SubType;
import org.apache.pulsar.common.protocol.Commands;

/**
 * A reader's connection to one log. To Pulsar it is a consumer, so it is authorized and looked up as one. Requests come
 * in as acknowledgements and answers go out as entries, as a member's do. But it has no cursor, and so no backlog.
 */
public final class ReaderConsumer extends Consumer {
    private static final int MAX_PIECE_BYTES = 1 << 20;

    /** Beyond these, the reader is told to slow down, and then cut off. */
    private static final int MAX_UNSENT_BYTES = 32 << 20;

    private static final int MAX_UNANSWERED = 20_000;

    /** The first of those while the broker's budget is tight, so that readers that are stuck cannot take it all. */
    private static final int MAX_UNSENT_BYTES_IF_TIGHT = 64 << 10;

    private final ReadService service;
    private final int pieceBytes;
    private final AtomicInteger unanswered = new AtomicInteger();
    private final AtomicLong unsentBytes = new AtomicLong();

    ReaderConsumer(Topic topic, ReadService service, SubscriptionOption option) {
        super(
                noSubscription(topic, service, option.getSubscriptionName()),
                SubType.Failover,
                topic.getName(),
                option.getConsumerId(),
                0,
                option.getConsumerName(),
                false,
                option.getCnx(),
                option.getCnx().getAuthRole(),
                option.getMetadata(),
                false,
                null,
                null,
                Commands.DEFAULT_CONSUMER_EPOCH,
                option.getSchemaType());
        this.service = service;
        pieceBytes = Math.min(
                MAX_PIECE_BYTES,
                topic.getBrokerService().getPulsar().getConfig().getMaxMessageSize());
    }

    /** Stands in for the subscription that Pulsar takes every consumer to have. What a reader never asks for fails. */
    private static Subscription noSubscription(Topic topic, ReadService service, String name) {
        return (Subscription) Proxy.newProxyInstance(
                Subscription.class.getClassLoader(),
                new Class<?>[] {Subscription.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "getTopic" -> topic;
                    case "getTopicName" -> topic.getName();
                    case "getName", "toString" -> name;
                    case "isSubscriptionMigrated" -> false;
                    case "notifyChannelWritable", "consumerFlow", "redeliverUnacknowledgedMessages" -> null;
                    case "removeConsumer" -> {
                        service.remove((ReaderConsumer) arguments[0]);
                        yield null;
                    }
                    default ->
                        throw new UnsupportedOperationException("A reader has no subscription to " + method.getName());
                });
    }

    @Override
    public CompletableFuture<Void> messageAcked(CommandAck ack, boolean wantsReceipt) {
        return messageAcked(ack);
    }

    /** Pulsar 4 calls this form. The one property's name is the request, and its value the request's id. */
    @Override
    public CompletableFuture<Void> messageAcked(CommandAck ack) {
        if (ack.getPropertiesCount() != 1 || unanswered.incrementAndGet() > MAX_UNANSWERED) {
            disconnect();
            return CompletableFuture.completedFuture(null);
        }
        long id = ack.getPropertyAt(0).getValue();
        try {
            service.read(ReadCodec.decodeRequest(ack.getPropertyAt(0).getKey())).whenComplete((answer, failure) -> {
                if (failure == null) {
                    answer(id, answer);
                } else {
                    refuse(id, ReadRefusal.in(failure).orElseThrow());
                }
            });
        } catch (MalformedException e) {
            refuse(id, new ReadRefusal(Kind.FAILED, "The reader has sent a " + e.getMessage()));
        }
        return CompletableFuture.completedFuture(null);
    }

    private void answer(long id, LogAnswer answer) {
        Account account = ReadBudget.OF_BROKER.open();
        byte[] encoded;
        try {
            if (unsentBytes.get() > (ReadBudget.OF_BROKER.isTight() ? MAX_UNSENT_BYTES_IF_TIGHT : MAX_UNSENT_BYTES)) {
                throw new ReadRefusal(
                        Kind.UNAVAILABLE, "The reader has not taken its earlier answers yet: send fewer reads at once");
            }
            // The message and its encoding, and then that and one piece on its way.
            account.take(2 * answer.sizeBytes());
            encoded = ReadCodec.encode(answer);
            account.keep((long) encoded.length + Math.min(encoded.length, pieceBytes));
        } catch (RuntimeException | OutOfMemoryError failure) {
            account.close();
            refuse(id, ReadRefusal.in(failure).orElseGet(() -> service.failed(failure)));
            return;
        }
        send(id, encoded, account::close);
    }

    private void refuse(long id, ReadRefusal refusal) {
        send(id, ReadCodec.encode(refusal), () -> {});
    }

    private void send(long id, byte[] encoded, Runnable onGone) {
        int bytes = encoded.length;
        unsentBytes.addAndGet(bytes);
        sendRest(Piece.cut(id, encoded, pieceBytes), () -> {
            unsentBytes.addAndGet(-bytes);
            unanswered.decrementAndGet();
            onGone.run();
        });
    }

    /** One piece at a time, so a large answer takes little direct memory and lets others on the connection pass. */
    private void sendRest(Iterator<byte[]> pieces, Runnable onGone) {
        try {
            Unstored.send(this, List.of(pieces.next()), null).addListener(sent -> {
                if (sent.isSuccess() && pieces.hasNext()) {
                    sendRest(pieces, onGone);
                } else {
                    onGone.run();
                }
            });
        } catch (RuntimeException | OutOfMemoryError failure) {
            onGone.run();
            disconnect();
            throw failure;
        }
    }
}
