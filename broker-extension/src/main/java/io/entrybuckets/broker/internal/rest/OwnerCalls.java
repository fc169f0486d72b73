package io.entrybuckets.broker.internal.rest;

import static java.net.HttpURLConnection.HTTP_BAD_GATEWAY;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.entrybuckets.broker.internal.pulsar.catalog.Admin;
import io.entrybuckets.broker.internal.pulsar.catalog.TopicLayout;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.broker.internal.reads.ReadBudget;
import io.entrybuckets.broker.internal.reads.ReadBudget.Account;
import io.entrybuckets.broker.internal.rest.http.Audit;
import io.entrybuckets.broker.internal.rest.http.Reply;
import io.entrybuckets.broker.internal.rest.http.Request;
import io.entrybuckets.broker.internal.rest.http.RouteException;
import io.entrybuckets.broker.internal.rest.http.RouteTable;
import io.entrybuckets.proto.internal.Futures;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.lookup.LookupResult;
import org.apache.pulsar.broker.namespace.NamespaceService;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.client.admin.internal.PulsarAdminImpl;
import org.apache.pulsar.client.api.Authentication;
import org.apache.pulsar.client.api.AuthenticationDataProvider;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.common.lookup.data.LookupData;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.ErrorData;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.asynchttpclient.AsyncCompletionHandlerBase;
import org.asynchttpclient.AsyncHandler;
import org.asynchttpclient.RequestBuilder;
import org.asynchttpclient.Response;
import org.jspecify.annotations.Nullable;

/**
 * Gets work done by the broker that owns a segment's log. To reach another broker it borrows this one's admin client,
 * and with it the brokers' credentials, TLS settings, connection limits and following of redirects.
 */
record OwnerCalls(PulsarService pulsar, Topics topics) {
    /** Shorter than a request's own limit, so that there is time to report who did not answer. */
    private static final int TIMEOUT_SECONDS = RouteTable.TIMEOUT_SECONDS / 2;

    /** Pulsar's leader sets this on a request that it sends to the broker that it has chosen for an unowned log. */
    private static final String AUTHORITATIVE = "authoritative";

    /** Reads a topic's layout and flag past the cache, so that a change made on another broker shows. */
    CompletableFuture<TopicLayout> layout(TopicName topic) {
        return topics.read(topic).thenApply(found -> found.orElseThrow(() -> RouteException.noSuchTopic(topic)));
    }

    /** Works on a log that this broker owns. The layout can list one that Pulsar has not made yet, or has just pruned. */
    <T> CompletableFuture<T> here(SegmentLog log, T ifAbsent, Function<PersistentTopic, CompletableFuture<T>> work) {
        return pulsar.getBrokerService()
                .getTopicIfExists(log.topic().logOf(log.id()))
                .thenCompose(loaded -> loaded.map(PersistentTopic.class::cast)
                        .map(work)
                        .orElseGet(() -> CompletableFuture.completedFuture(ifAbsent)));
    }

    /** Answers a request if this broker owns the log, and redirects it to the owner's address on the same listener if not. */
    CompletableFuture<Reply> answerOrRedirect(
            SegmentLog log, Request request, Supplier<CompletableFuture<Reply>> here) {
        return otherOwner(log, request.flag(AUTHORITATIVE), request.caller().listener())
                .thenCompose(owner -> owner.isEmpty()
                        ? here.get()
                        : CompletableFuture.completedFuture(
                                Reply.redirect(url(owner.get(), request, request.https()))));
    }

    /**
     * Makes a change to one segment, on its owner, which logs it with the caller's own role.
     *
     * @param action gives whether it applied
     */
    CompletableFuture<Reply> change(
            SegmentLog log,
            Request request,
            String what,
            Function<PersistentTopic, CompletableFuture<Boolean>> action,
            RouteException otherwise) {
        Supplier<CompletableFuture<Reply>> change = () -> here(log, false, action)
                .thenCompose(applied -> applied
                        ? CompletableFuture.completedFuture(Reply.NO_CONTENT)
                        : CompletableFuture.failedFuture(otherwise));
        return answerOrRedirect(log, request, () -> Audit.change(request, what, change));
    }

    /** Does the work if this broker owns the log. If not, it sends the request to the owner's route with this suffix. */
    <T> CompletableFuture<T> ask(
            SegmentLog log, Request request, String suffix, Class<T> type, Supplier<CompletableFuture<T>> here) {
        Request sent = request.toSegment(log.topic().name(), log.id(), suffix);
        return ask(
                log,
                here,
                owner ->
                        send(owner, sent, AsyncCompletionHandlerBase::new).thenApply(response -> read(response, type)));
    }

    /** The same for an answer that may be large, and so counts against the budget of reads while it is on its way. */
    <T, J> CompletableFuture<T> askForMessage(
            SegmentLog log, Request sent, Class<J> json, Function<J, T> decode, Supplier<CompletableFuture<T>> here) {
        Account onTheWay = ReadBudget.OF_BROKER.open();
        CompletableFuture<T> answer = ask(
                log,
                here,
                owner -> send(owner, sent, () -> new ChargedResponse(onTheWay))
                        .thenApply(response -> decode.apply(read(response, json))));
        return answer.whenComplete((given, failure) -> onTheWay.close());
    }

    /** Brokers reach each other by their internal addresses, whichever listener the caller came by. */
    private <T> CompletableFuture<T> ask(
            SegmentLog log, Supplier<CompletableFuture<T>> here, Function<LookupResult, CompletableFuture<T>> there) {
        return otherOwner(log, false, null)
                .thenCompose(owner -> owner.map(there).orElseGet(here))
                .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        Futures.cause(failure) instanceof TimeoutException
                                ? unreachable("no answer in " + TIMEOUT_SECONDS + " s")
                                : failure));
    }

    /** Like Pulsar's own routes, this finds an owner for a log that has none. */
    private CompletableFuture<Optional<LookupResult>> otherOwner(
            SegmentLog segment, boolean authoritative, @Nullable String listener) {
        TopicName log = segment.name();
        NamespaceService namespaces = pulsar.getNamespaceService();
        return namespaces
                .getBrokerServiceUrlAsync(log, BrokerVersion.RUNNING.lookupOptions(authoritative, listener))
                .handle((found, failure) -> {
                    if (failure != null || found.isEmpty()) {
                        throw new RouteException(
                                HTTP_UNAVAILABLE,
                                "The segment has no owner just now, as it is moving or the metadata store is away: try"
                                        + " again in a moment.");
                    }
                    return found;
                })
                .thenCompose(found ->
                        namespaces.isServiceUnitOwnedAsync(log).thenApply(ours -> ours ? Optional.empty() : found));
    }

    private static String url(LookupResult owner, Request request, boolean https) {
        LookupData addresses = owner.getLookupData();
        if (addresses.getHttpUrl() == null && addresses.getHttpUrlTls() == null) {
            throw failed("The segment's owner has no web address on listener "
                    + request.caller().listener() + ": add one to its advertisedListeners.");
        }
        boolean tls = addresses.getHttpUrl() == null || (https && addresses.getHttpUrlTls() != null);
        return (tls ? addresses.getHttpUrlTls() : addresses.getHttpUrl()) + Request.BASE_PATH + request.path() + "?"
                + request.query() + "&" + AUTHORITATIVE + "=" + owner.isAuthoritativeRedirect();
    }

    private CompletableFuture<Response> send(
            LookupResult owner, Request request, Supplier<AsyncHandler<Response>> gatherer) {
        return Admin.call(pulsar, admin -> send((PulsarAdminImpl) admin, owner, request, gatherer));
    }

    private CompletableFuture<Response> send(
            PulsarAdminImpl admin, LookupResult owner, Request request, Supplier<AsyncHandler<Response>> gatherer) {
        String url = url(owner, request, admin.getServiceUrl().startsWith("https"));
        Authentication authentication = admin.getClientConfigData().getAuthentication();
        // An authentication plugin may block to fetch its token.
        return CompletableFuture.completedFuture(url)
                .thenComposeAsync(unused -> credentials(authentication, url), pulsar.getExecutor())
                .thenCompose(headers -> {
                    RequestBuilder builder = new RequestBuilder(request.method()).setUrl(url);
                    headers.forEach(header -> builder.setHeader(header.getKey(), header.getValue()));
                    return admin.getAsyncHttpConnector().executeRequest(builder.build(), gatherer);
                })
                .exceptionally(failure -> {
                    Throwable cause = Futures.cause(failure);
                    throw cause instanceof ReadRefusal noRoom
                            ? noRoom
                            : unreachable(String.valueOf(cause.getMessage()));
                });
    }

    private static CompletableFuture<Set<Map.Entry<String, String>>> credentials(Authentication plugin, String url) {
        try {
            AuthenticationDataProvider data = plugin.getAuthData(URI.create(url).getHost());
            if (!data.hasDataForHttp()) {
                return CompletableFuture.completedFuture(Set.of());
            }
            CompletableFuture<Map<String, String>> challenge = new CompletableFuture<>();
            plugin.authenticationStage(url, data, null, challenge);
            return challenge.thenApply(answer -> {
                try {
                    return Objects.requireNonNullElse(plugin.newRequestHeader(url, data, answer), Set.of());
                } catch (Exception e) {
                    throw new CompletionException(e);
                }
            });
        } catch (PulsarClientException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static <T> T read(Response response, Class<T> type) {
        String owner = "Broker " + response.getUri().getAuthority();
        int status = response.getStatusCode();
        if (status == HTTP_OK) {
            return parse(response, type)
                    .orElseThrow(() -> failed(owner + " sent an answer that this one cannot read: give both the"
                            + " same version of the entry-buckets NAR."));
        }
        if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN) {
            throw failed(owner + " " + RouteException.REFUSED_OUR_CREDENTIALS);
        }
        // Our routes always give a reason, so a bare 404 is Pulsar's own.
        String otherwise = status == HTTP_NOT_FOUND
                ? owner + " owns the segment but does not run entry-buckets: install the NAR there."
                : owner + " answered with HTTP " + status + ": its log has the details.";
        throw parse(response, ErrorData.class)
                .map(error -> error.reason)
                .map(reason -> new RouteException(status, reason))
                .orElseGet(() -> failed(otherwise));
    }

    private static <T> Optional<T> parse(Response response, Class<T> type) {
        try {
            return Optional.ofNullable(
                    ObjectMapperFactory.getMapper().reader().readValue(response.getResponseBodyAsBytes(), type));
        } catch (IOException notThatJson) {
            return Optional.empty();
        }
    }

    private static RouteException unreachable(String why) {
        return failed("The segment's owner cannot be reached (" + why + "): try again once it is back or replaced.");
    }

    private static RouteException failed(String reason) {
        return new RouteException(HTTP_BAD_GATEWAY, reason);
    }
}
