package io.entrybuckets.broker.internal.rest;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.ops.Actions;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteException;
import java.util.concurrent.CompletableFuture;

/** Acts on a subscription's members, through its coordinator. */
record GroupHandler(OwnerCalls owners) {
    CompletableFuture<Reply> evict(TopicLayout topic, Request request) {
        String member = request.required("member");
        if (!member.matches("\\p{XDigit}{1,16}")) {
            throw badRequest("'" + member + "' is not a member id: give the 16 hexadecimal digits that status shows.");
        }
        String group = describe(topic, request);
        return owners.change(
                SegmentLog.of(topic, topic.layout().anchor()),
                request,
                "evict member " + member + " from " + group,
                anchor -> Actions.evict(anchor, request.subscription(), Long.parseUnsignedLong(member, 16)),
                new RouteException(
                        HTTP_NOT_FOUND,
                        "There is no member " + member + " in " + group + ": status lists those it has."));
    }

    CompletableFuture<Reply> rebalance(TopicLayout topic, Request request) {
        String group = describe(topic, request);
        return owners.change(
                SegmentLog.of(topic, topic.layout().anchor()),
                request,
                "rebalance " + group,
                anchor -> Actions.rebalance(anchor, request.subscription()),
                new RouteException(HTTP_CONFLICT, "There are no members in " + group + ": start a consumer."));
    }

    private static String describe(TopicLayout topic, Request request) {
        return "subscription '" + request.subscription() + "' of " + topic.name();
    }
}
