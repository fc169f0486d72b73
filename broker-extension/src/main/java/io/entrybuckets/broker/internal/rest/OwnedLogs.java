package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.topic.LocalReads;
import io.entrybuckets.broker.internal.reads.ReadBudget;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteException;
import io.entrybuckets.proto.internal.Futures;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.entry.TopicNames;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import io.entrybuckets.proto.internal.walk.ReadCodec;
import io.entrybuckets.proto.internal.walk.TopicLogs;
import io.entrybuckets.proto.internal.walk.TopicRead;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.common.util.FutureUtil;

/** A topic's logs for one request, each asked at its owner: in this broker, or over HTTP. */
final class OwnedLogs implements TopicLogs {
    static final String SUFFIX = "/read";

    private static final String REQUEST = "request";

    /** What one broker tells another: an answer or a refusal, as on a reader's link, in Base64. */
    record Encoded(ByteBuffer answer) {}

    private final OwnerCalls owners;
    private final Request caller;
    private final Account answers;
    private volatile TopicLayout topic;

    /** The {@code answers} are taken from an account that is the caller's to close. */
    OwnedLogs(OwnerCalls owners, TopicLayout topic, Request caller, Account answers) {
        this.answers = answers;
        this.owners = owners;
        this.topic = topic;
        this.caller = caller;
    }

    /** Serves the route that other brokers ask. */
    static CompletableFuture<Reply> serve(OwnerCalls owners, SegmentLog log, Request request) {
        try {
            LogRequest wanted = ReadCodec.decodeRequest(request.required(REQUEST));
            return owners.answerOrRedirect(
                    log,
                    request,
                    () -> LocalReads.ask(owners.pulsar(), log.name().toString(), wanted)
                            .thenApply(OwnedLogs::encode)
                            .exceptionally(OwnedLogs::encodeRefusal));
        } catch (MalformedException e) {
            throw badRequest(
                    "This route is for brokers, and has got a " + e.getMessage() + ": use the topic's /get or /tail.");
        }
    }

    CompletableFuture<TopicRead.Outcome> read(TopicRead.Wish wish) {
        return TopicRead.start(this, TopicNames.inTokens(topic.name()), wish);
    }

    @Override
    public CompletableFuture<Layout> layout(boolean refresh) {
        return !refresh
                ? CompletableFuture.completedFuture(topic.layout())
                : owners.layout(topic.name()).thenApply(fresh -> {
                    topic = fresh;
                    return fresh.layout();
                });
    }

    @Override
    public CompletableFuture<LogAnswer> ask(long segment, LogRequest request) {
        SegmentLog log = SegmentLog.of(topic, segment);
        Request forwarded = new Request(
                        "GET", "", REQUEST + "=" + ReadCodec.encode(request), caller.https(), caller.caller(), Map.of())
                .toSegment(topic.name(), segment, SUFFIX);
        return owners.askForMessage(
                        log,
                        forwarded,
                        Encoded.class,
                        encoded -> ReadCodec.decodeAnswer(encoded.answer().array()),
                        () -> LocalReads.ask(owners.pulsar(), log.name().toString(), request))
                .handle((answer, failure) -> {
                    if (failure == null) {
                        answers.take(answer.sizeBytes());
                        return answer;
                    }
                    throw Futures.cause(failure) instanceof RouteException away
                            ? new ReadRefusal(Kind.MOVED, StringUtils.stripEnd(away.reason(), "."))
                            : FutureUtil.wrapToCompletionException(failure);
                });
    }

    @Override
    public void onAnswersDropped() {
        answers.keep(0);
    }

    private static Reply encode(LogAnswer answer) {
        Account account = ReadBudget.OF_BROKER.open();
        try {
            account.take(2 * answer.sizeBytes());
            byte[] encoded = ReadCodec.encode(answer);
            account.keep(encoded.length);
            return Reply.streamed(new Encoded(ByteBuffer.wrap(encoded)), account);
        } catch (RuntimeException | OutOfMemoryError failure) {
            account.close();
            throw failure;
        }
    }

    private static Reply encodeRefusal(Throwable failure) {
        ReadRefusal refusal = ReadRefusal.in(failure).orElseThrow(() -> FutureUtil.wrapToCompletionException(failure));
        return Reply.json(new Encoded(ByteBuffer.wrap(ReadCodec.encode(refusal))));
    }
}
