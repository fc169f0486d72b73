package io.entrybuckets.broker.internal.rest;

import jakarta.ws.rs.core.Response.Status;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.pulsar.broker.PulsarServerException;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.client.admin.internal.BaseResource;
import org.apache.pulsar.client.admin.internal.PulsarAdminImpl;
import org.apache.pulsar.common.policies.data.ErrorData;
import org.apache.pulsar.common.util.FutureUtil;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.asynchttpclient.RequestBuilder;
import org.asynchttpclient.Response;

/**
 * Calls a route of ours on a segment's owner. It borrows the broker's admin client, and with it the broker's
 * credentials, TLS settings, connection limits and following of redirects.
 */
final class Owners extends BaseResource {
    /** Shorter than a request's own limit, so that there is time to report who did not answer. */
    private static final int TIMEOUT_SECONDS = TopicResource.TIMEOUT_SECONDS / 2;

    private final PulsarAdminImpl admin;

    private Owners(PulsarAdminImpl admin) {
        super(admin.getClientConfigData().getAuthentication(), TimeUnit.SECONDS.toMillis(TIMEOUT_SECONDS));
        this.admin = admin;
    }

    static Owners of(PulsarService pulsar) {
        try {
            return new Owners((PulsarAdminImpl) pulsar.getAdminClient());
        } catch (PulsarServerException e) {
            throw new IllegalStateException("The broker cannot make its own admin client", e);
        }
    }

    /** Gets the JSON at an encoded path under our base path, or fails with a {@link RouteException}. */
    <T> CompletableFuture<T> get(String path, Class<T> type) {
        URI uri = URI.create(admin.getServiceUrl() + Routes.BASE_PATH + "/" + path);
        return computeAuthHeaders(uri)
                .thenCompose(headers -> {
                    RequestBuilder request = new RequestBuilder().setUrl(uri.toString());
                    if (headers != null) {
                        headers.forEach(request::setHeader);
                    }
                    return admin.getAsyncHttpConnector().executeRequest(request.build());
                })
                .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .handle((response, failure) -> {
                    if (failure != null) {
                        throw unreachable(FutureUtil.unwrapCompletionException(failure));
                    }
                    return read(response, type);
                });
    }

    private static <T> T read(Response response, Class<T> type) {
        String owner = "Broker " + response.getUri().getAuthority();
        int status = response.getStatusCode();
        if (status == Status.OK.getStatusCode()) {
            return parse(response, type)
                    .orElseThrow(() -> failed(owner + " sent an answer that this one cannot read: give both the"
                            + " same version of the entry-buckets NAR."));
        }
        if (status == Status.UNAUTHORIZED.getStatusCode() || status == Status.FORBIDDEN.getStatusCode()) {
            throw failed(owner + " refused the brokers' own credentials: check brokerClientAuthenticationPlugin,"
                    + " brokerClientAuthenticationParameters and superUserRoles.");
        }
        // Our routes always give a reason, so a bare 404 is Pulsar's own.
        String otherwise = status == Status.NOT_FOUND.getStatusCode()
                ? owner + " owns the segment but does not run entry-buckets: install the NAR there."
                : owner + " answered with HTTP " + status + ": its log has the details.";
        throw failed(parse(response, ErrorData.class).map(error -> error.reason).orElse(otherwise));
    }

    private static <T> Optional<T> parse(Response response, Class<T> type) {
        try {
            return Optional.ofNullable(
                    ObjectMapperFactory.getMapper().reader().readValue(response.getResponseBodyAsBytes(), type));
        } catch (IOException notThatJson) {
            return Optional.empty();
        }
    }

    private static RouteException unreachable(Throwable cause) {
        String why = cause instanceof TimeoutException ? "no answer in " + TIMEOUT_SECONDS + " s" : cause.getMessage();
        return failed("The segment's owner cannot be reached (" + why + "): try again once it is back or replaced.");
    }

    private static RouteException failed(String reason) {
        return new RouteException(Status.BAD_GATEWAY, reason);
    }
}
