package io.entrybuckets.client.internal.pulsar.reader;

import io.entrybuckets.client.internal.pulsar.link.ErrorText;
import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.LinkConsumer;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Piece;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import io.entrybuckets.proto.internal.walk.ReadCodec;
import io.netty.util.Timeout;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/**
 * A reader's link to one log, for as long as one connection to one owner lasts. This object's lock guards its state, and
 * is held neither in a call to the consumer nor while a future completes.
 */
final class LogLink implements LinkConsumer.Listener {
    private static final int MAX_REQUESTS = 10_000;

    /** The broker refuses a request at the end of its wait. One that is silent for this much longer is given up. */
    private static final int GRACE_MILLIS = 1_000;

    private record Request(CompletableFuture<LogAnswer> answer, ByteArrayOutputStream received, Timeout timeout) {}

    private final PulsarClientImpl client;
    private final String log;
    private final CompletableFuture<LinkConsumer<?>> ready = new CompletableFuture<>();
    private final Map<Long, Request> requests = new HashMap<>();
    private long lastId;
    private @Nullable LinkConsumer<?> consumer;
    private @Nullable Exception ending;
    private volatile String lastTrouble = "it is silent";
    private volatile boolean attached;

    LogLink(PulsarClientImpl client, String log) {
        this.client = client;
        this.log = log;
    }

    String log() {
        return log;
    }

    synchronized boolean isOver() {
        return ending != null;
    }

    void connect(String subscription, CompletableFuture<Schema<?>> checked) {
        checked.thenCompose(schema -> {
                    LinkConsumer<?> opened = LinkConsumer.openForReads(client, subscription, schema, log, this);
                    synchronized (this) {
                        consumer = opened;
                    }
                    if (isOver()) {
                        opened.closeOnceSubscribed();
                    }
                    return opened.subscribeFuture().thenRun(() -> ready.complete(opened));
                })
                .exceptionally(error -> {
                    onGivenUp(error);
                    return null;
                });
    }

    CompletableFuture<LogAnswer> ask(LogRequest request) {
        CompletableFuture<LogAnswer> answer = new CompletableFuture<>();
        long id;
        synchronized (this) {
            if (ending != null || requests.size() >= MAX_REQUESTS) {
                return CompletableFuture.failedFuture(
                        ending != null
                                ? ending
                                : new ReadRefusal(
                                        Kind.UNAVAILABLE,
                                        MAX_REQUESTS + " reads of " + log + " are under way: send fewer at once"));
            }
            id = ++lastId;
            requests.put(
                    id,
                    new Request(
                            answer,
                            new ByteArrayOutputStream(0),
                            client.timer()
                                    .newTimeout(
                                            expired -> onSilence(id),
                                            (long) request.waitMillis() + GRACE_MILLIS,
                                            TimeUnit.MILLISECONDS)));
        }
        ready.thenAccept(link -> link.send(ReadCodec.encode(request), id));
        return answer;
    }

    /** Fails every request, present and future. */
    void end(Exception why) {
        List<Request> unanswered;
        LinkConsumer<?> open;
        synchronized (this) {
            if (ending != null) {
                return;
            }
            ending = why;
            unanswered = List.copyOf(requests.values());
            requests.clear();
            open = consumer;
        }
        ready.completeExceptionally(why);
        if (open != null) {
            open.closeOnceSubscribed();
        }
        for (Request request : unanswered) {
            request.timeout.cancel();
            request.answer.completeExceptionally(why);
        }
    }

    private void onSilence(long id) {
        Request request;
        synchronized (this) {
            request = requests.remove(id);
        }
        if (request != null) {
            ReadRefusal refusal = new ReadRefusal(
                    Kind.MOVED, "The owner of " + log + " has not answered in time (" + lastTrouble + "): try again");
            // One that is still looking for the owner goes on, or short timeouts would never let it find one.
            if (attached) {
                end(refusal);
            }
            request.answer.completeExceptionally(refusal);
        }
    }

    @Override
    public void onNotice(byte[] bytes, String brokerRelease) {
        Piece piece = Piece.read(bytes);
        Request request;
        synchronized (this) {
            request = piece.last() ? requests.remove(piece.requestId()) : requests.get(piece.requestId());
        }
        if (request == null) {
            return;
        }
        request.received.write(bytes, piece.bytes().position(), piece.bytes().remaining());
        if (piece.last()) {
            request.timeout.cancel();
            try {
                request.answer.complete(ReadCodec.decodeAnswer(request.received.toByteArray()));
            } catch (ReadRefusal refusal) {
                if (refusal.kind() == Kind.MOVED) {
                    end(refusal);
                }
                request.answer.completeExceptionally(refusal);
            }
        }
    }

    @Override
    public void onAttached() {
        attached = true;
        lastTrouble = "it is silent";
    }

    /** Pulsar's consumer would reconnect, but after a pause that grows to a minute. */
    @Override
    public void onDetached() {
        if (attached) {
            endLater(new ReadRefusal(Kind.MOVED, "The connection to the owner of " + log + " has closed: try again"));
        }
    }

    @Override
    public void onRetrying(Throwable error) {
        lastTrouble = String.valueOf(FutureUtil.unwrapCompletionException(error).getMessage());
    }

    @Override
    public void onGivenUp(Throwable cause) {
        PulsarClientException error = Errors.toV5(cause);
        String trouble = String.valueOf(error.getMessage());
        if (ErrorText.STOCK_BROKER_TO_READER.isIn(error)) {
            endLater(new ReadRefusal(Kind.NOT_ENABLED, "The broker that owns " + log + " " + Errors.NO_PLUGIN));
        } else {
            endLater(
                    Errors.isFinal(error)
                            ? error
                            : new ReadRefusal(Kind.MOVED, log + " cannot be reached (" + trouble + "): try again"));
        }
    }

    @Override
    public void onFault(Throwable fault) {
        endLater(new ReadRefusal(Kind.FAILED, "An answer from " + log + " cannot be handled: " + fault));
    }

    /** The caller may hold the consumer's monitor. */
    private void endLater(Exception why) {
        try {
            client.eventLoopGroup().execute(() -> end(why));
        } catch (RejectedExecutionException clientIsClosed) {
            end(why);
        }
    }
}
