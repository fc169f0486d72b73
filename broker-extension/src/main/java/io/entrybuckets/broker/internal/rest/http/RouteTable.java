package io.entrybuckets.broker.internal.rest.http;

import static java.net.HttpURLConnection.HTTP_BAD_GATEWAY;
import static java.net.HttpURLConnection.HTTP_BAD_METHOD;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_GATEWAY_TIMEOUT;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.entrybuckets.broker.internal.pulsar.subscription.Refused;
import io.entrybuckets.proto.internal.Futures;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the handler for a request, and gives every failure a status and one sentence. It knows no web framework. */
public final class RouteTable {
    public static final int TIMEOUT_SECONDS = 20;

    private static final Logger LOG = LoggerFactory.getLogger(RouteTable.class);

    /** Must not block. It turns a request down by throwing, or failing with, a {@link RouteException}. */
    public interface Handler {
        CompletableFuture<Reply> handle(Request request);
    }

    private record Route(String method, List<String> template, Handler handler) {
        Optional<Map<String, String>> match(List<String> parts) {
            if (parts.size() != template.size()) {
                return Optional.empty();
            }
            Map<String, String> variables = new HashMap<>();
            for (int i = 0; i < parts.size(); i++) {
                String expected = template.get(i);
                if (expected.startsWith("{") && !parts.get(i).isEmpty()) {
                    variables.put(expected.substring(1, expected.length() - 1), parts.get(i));
                } else if (!expected.equals(parts.get(i))) {
                    return Optional.empty();
                }
            }
            return Optional.of(variables);
        }
    }

    /** Complete before the first request. */
    private final List<Route> routes = new ArrayList<>();

    /** Adds a route. In a template such as {@code /things/{name}}, a part in braces matches any. The first fit wins. */
    public void add(String method, String template, Handler handler) {
        routes.add(new Route(method, parts(template), handler));
    }

    /** Answers a request within {@link #TIMEOUT_SECONDS}. The future never fails. */
    public CompletableFuture<Reply> answer(Request request) {
        CompletableFuture<Reply> handled =
                CompletableFuture.completedFuture(request).thenCompose(this::dispatch);
        CompletableFuture<Reply> answer = handled.copy()
                .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .exceptionally(failure -> describe(Futures.cause(failure)));
        handled.thenAcceptBoth(answer, (made, given) -> {
            if (!made.equals(given)) {
                made.body().close();
            }
        });
        return answer;
    }

    private CompletableFuture<Reply> dispatch(Request request) {
        // The server leaves the body out of its answer to a HEAD.
        String method = request.method().equals("HEAD") ? "GET" : request.method();
        List<String> parts = parts(request.path());
        SortedSet<String> allowed = new TreeSet<>();
        for (Route route : routes) {
            Optional<Map<String, String>> variables = route.match(parts);
            if (variables.isPresent() && route.method().equals(method)) {
                return route.handler().handle(request.with(variables.get()));
            } else if (variables.isPresent()) {
                allowed.add(route.method());
            }
        }
        if (allowed.isEmpty()) {
            throw RouteException.noSuchRoute();
        }
        String methods = String.join(", ", allowed);
        return CompletableFuture.completedFuture(
                Reply.error(HTTP_BAD_METHOD, "This route does not take that method: use " + methods + ".")
                        .withHeader("Allow", methods));
    }

    /** A slash at the end makes no difference. */
    private static List<String> parts(String path) {
        return List.of(path.split("/"));
    }

    /** Stack traces, and messages that are not ours, go to the log alone. */
    private static Reply describe(Throwable failure) {
        if (failure instanceof RouteException refused) {
            return Reply.error(refused.status(), refused.reason());
        }
        if (failure instanceof Refused refused) {
            return Reply.error(HTTP_CONFLICT, String.valueOf(refused.getMessage()));
        }
        if (failure instanceof BrokerServiceException.SubscriptionBusyException
                || failure instanceof BrokerServiceException.ServiceUnitNotReadyException) {
            return Reply.error(
                    HTTP_UNAVAILABLE, "The segment is being moved, or is in another seek: try again in a moment.");
        }
        if (failure instanceof PulsarAdminException.NotAuthorizedException) {
            return Reply.error(HTTP_BAD_GATEWAY, "A broker " + RouteException.REFUSED_OUR_CREDENTIALS);
        }
        if (failure instanceof TimeoutException) {
            return Reply.error(
                    HTTP_GATEWAY_TIMEOUT,
                    "The broker did not finish within " + TIMEOUT_SECONDS
                            + " s: check its metadata store, then repeat the request, which is safe.");
        }
        LOG.error("An entry-buckets request failed", failure);
        return Reply.error(
                HTTP_INTERNAL_ERROR,
                "The broker failed with " + failure.getClass().getSimpleName() + ": its log has the details.");
    }
}
