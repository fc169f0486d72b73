package io.entrybuckets.broker.internal.rest.http;

import static io.entrybuckets.broker.internal.rest.http.RouteException.badRequest;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.net.URLDecoder;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP request that has passed the broker's filters. No route takes a body.
 *
 * @param path what follows {@link #BASE_PATH}, still encoded
 * @param query still encoded, and empty if there is none
 * @param variables the path's parts under the names that its route gives them, still encoded
 */
public record Request(
        String method, String path, String query, boolean https, Caller caller, Map<String, String> variables) {
    public static final String BASE_PATH = "/admin/v2/entry-buckets";

    /** Takes a request as a servlet has it. */
    public static Request of(String method, String uri, @Nullable String query, boolean https, Caller caller) {
        // The server resolves dots and escapes to find our context, so the base path may be spelt in another way.
        String path = uri.startsWith(BASE_PATH) ? uri.substring(BASE_PATH.length()) : uri;
        return new Request(method, path, Objects.requireNonNullElse(query, ""), https, caller, Map.of());
    }

    Request with(Map<String, String> pathVariables) {
        return new Request(method, path, query, https, caller, pathVariables);
    }

    public Request withFlag(String name) {
        return new Request(
                method, path, (query.isEmpty() ? "" : query + "&") + name + "=true", https, caller, variables);
    }

    public String variable(String name) {
        return requireNonNull(variables.get(name), name);
    }

    /** Returns the decoded value of a query parameter; of one that is repeated, the last. */
    public Optional<String> parameter(String name) {
        return Stream.of(query.split("&", -1))
                .filter(pair -> pair.startsWith(name + "="))
                .reduce((earlier, later) -> later)
                .map(pair -> decode(name, pair.substring(name.length() + 1)));
    }

    public boolean flag(String name) {
        return parameter(name).map(Boolean::parseBoolean).orElse(false);
    }

    public String subscription() {
        return required("subscription");
    }

    /** Returns the same request for one segment's route. */
    public Request toSegment(TopicName topic, long segmentId, String suffix) {
        return new Request(
                method, "/" + topic.getRestPath() + "/segments/" + segmentId + suffix, query, https, caller, Map.of());
    }

    public String required(String name) {
        return parameter(name)
                .orElseThrow(
                        () -> badRequest("The query parameter '" + name + "' is missing: add " + name + "=VALUE."));
    }

    private static String decode(String name, String value) {
        try {
            return URLDecoder.decode(value, UTF_8);
        } catch (IllegalArgumentException e) {
            throw badRequest("The query parameter '" + name + "' is not URL-encoded: write a % as %25.");
        }
    }
}
