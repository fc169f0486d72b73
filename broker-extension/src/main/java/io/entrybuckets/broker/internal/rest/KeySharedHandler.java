package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.entrybuckets.broker.internal.pulsar.catalog.KeySharedFlags;
import io.entrybuckets.broker.internal.pulsar.catalog.KeySharedFlags.Change;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.broker.internal.pulsar.ops.GivingBack;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.proto.internal.Futures;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.naming.NamespaceName;
import org.jspecify.annotations.Nullable;

/** Has the owners of a topic's partitions take stock Key_Shared consumers over, and give them back. */
record KeySharedHandler(OwnerCalls owners) {
    /** Of the route by which a broker asks a partition's owner. */
    static final String SUFFIX = "/key-shared";

    private static final int MAX_SUBSCRIPTION_CHARS = 1_000;

    /** With this flag the owner changes nothing, and only says whether it could give the consumers back. */
    private static final String CHECK = "check";

    private static final String OF_NAMESPACE = "ofNamespace";

    /** The JSON of an owner's answer. */
    record Done(boolean done) {}

    /** Returns null if a request leaves stock consumers as they are. */
    static @Nullable Change changeIn(Request request, boolean enabling, boolean onNamespace) {
        String wanted = request.parameter("keyShared").orElse(null);
        String subscription = request.parameter("subscription").orElse(null);
        if (wanted != null && !(enabling && wanted.matches("(?i)true|false"))) {
            throw badRequest(
                    "Stock Key_Shared consumers are chosen when a topic is enabled: give keyShared=true or keyShared=false there.");
        } else if (subscription != null && wanted == null) {
            throw badRequest(
                    "One subscription can be an exception only for stock Key_Shared consumers: give keyShared=true or keyShared=false with it.");
        } else if (subscription != null && (subscription.isBlank() || subscription.length() > MAX_SUBSCRIPTION_CHARS)) {
            throw badRequest(
                    "That is no subscription's name: give one of 1 to " + MAX_SUBSCRIPTION_CHARS + " characters.");
        }
        return wanted == null ? null : new Change(onNamespace, subscription, Boolean.parseBoolean(wanted));
    }

    CompletableFuture<Void> store(TopicLayout topic, Change change, Request request) {
        if (!topic.isClassic()) {
            if (change.wanted()) {
                throw badRequest(
                        topic.name()
                                + " is a scalable topic, which stock Key_Shared consumers cannot read: name a classic one, as persistent://...");
            }
            return completedFuture(null);
        }
        return check(topic, change, request).thenCompose(safe -> owners.topics().setKeyShared(topic, change));
    }

    CompletableFuture<Void> store(NamespaceName namespace, Change change, Request request) {
        CompletableFuture<?> checked = change.wanted()
                ? completedFuture(null)
                : owners.topics()
                        .forEachKeyShared(namespace, topic -> check(topic, change, request.withFlag(OF_NAMESPACE)));
        return checked.thenCompose(safe -> owners.topics().setKeyShared(namespace, change));
    }

    private CompletableFuture<Void> check(TopicLayout topic, Change change, Request request) {
        return change.wanted() || !topic.keyShared().servesAny()
                ? completedFuture(null)
                : askOwners(topic, request.withFlag(CHECK));
    }

    /** Completes once every partition's consumers have been told to reconnect, if they must. An owner that loads one later reads the flags itself. */
    CompletableFuture<Void> apply(TopicLayout before, Request request) {
        return owners.layout(before.name())
                .thenCompose(topic ->
                        topic.keyShared().servesAny() || before.keyShared().servesAny()
                                ? askOwners(topic, request)
                                : completedFuture(null));
    }

    private CompletableFuture<Void> askOwners(TopicLayout topic, Request request) {
        return Futures.all(topic.layout().segments().values().stream()
                        .map(segment -> new SegmentLog(topic, segment))
                        .map(log -> owners.ask(log, request, SUFFIX, Done.class, () -> here(log, request)))
                        .toList())
                .thenRun(() -> {});
    }

    CompletableFuture<Reply> onSegment(SegmentLog log, Request request) {
        return owners.answerOrRedirect(log, request, () -> here(log, request).thenApply(Reply::json));
    }

    private CompletableFuture<Done> here(SegmentLog log, Request request) {
        Change change = request.flag(CHECK) ? changeIn(request, true, request.flag(OF_NAMESPACE)) : null;
        KeySharedFlags before = log.topic().keyShared();
        Done done = new Done(true);
        return owners.here(
                log,
                done,
                loaded -> (change == null
                                ? ((Segment) loaded).followOptIn()
                                : new GivingBack(loaded)
                                        .await(name -> before.serves(name)
                                                && !before.after(change).serves(name)))
                        .thenApply(over -> done));
    }
}
