package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import io.entrybuckets.broker.internal.pulsar.Actions;
import io.entrybuckets.broker.internal.pulsar.TopicLayout;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;

/** Acts on a subscription's members, through its coordinator. */
record GroupHandler(PulsarService pulsar) {
    CompletableFuture<Reply> evict(TopicLayout topic, Request request) {
        String member = request.required("member");
        if (!member.matches("\\p{XDigit}{1,16}")) {
            throw new RouteException(
                    HTTP_BAD_REQUEST,
                    "'" + member + "' is not a member id: give the 16 hexadecimal digits that status shows.");
        }
        return new Owners(pulsar)
                .change(
                        topic,
                        topic.layout().anchor(),
                        request,
                        "evict member " + member + " from " + describe(topic, request),
                        anchor -> Actions.evict(anchor, request.subscription(), Long.parseUnsignedLong(member, 16)),
                        () -> new RouteException(
                                HTTP_NOT_FOUND,
                                "There is no member " + member + " in " + describe(topic, request)
                                        + ": status lists those it has."));
    }

    CompletableFuture<Reply> rebalance(TopicLayout topic, Request request) {
        return new Owners(pulsar)
                .change(
                        topic,
                        topic.layout().anchor(),
                        request,
                        "rebalance " + describe(topic, request),
                        anchor -> Actions.rebalance(anchor, request.subscription()),
                        () -> new RouteException(
                                HTTP_CONFLICT,
                                "There are no members in " + describe(topic, request) + ": start a consumer."));
    }

    private static String describe(TopicLayout topic, Request request) {
        return "subscription '" + request.subscription() + "' of " + topic.name();
    }
}
