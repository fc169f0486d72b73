package io.entrybuckets.admin.internal.broker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.admin.internal.BaseResource;
import org.apache.pulsar.client.admin.internal.PulsarAdminImpl;
import org.apache.pulsar.common.net.ServiceURI;
import org.apache.pulsar.common.util.ObjectMapperFactory;
import org.asynchttpclient.RequestBuilder;
import org.asynchttpclient.Response;

/**
 * Our REST routes, called over an admin client's own connection, so its credentials and TLS settings apply. Pulsar
 * has no public way to call a route that it does not know: this is the one class here that uses its internals.
 */
public final class Broker extends BaseResource {
    /** The routes answer within 20 s, so a longer wait could only delay bad news. */
    static final int MAX_WAIT_SECONDS = 30;

    private static final String BASE_PATH = "/admin/v2/entry-buckets/";

    private final PulsarAdminImpl admin;

    private Broker(PulsarAdminImpl admin, long timeoutMillis) {
        super(admin.getClientConfigData().getAuthentication(), timeoutMillis);
        this.admin = admin;
    }

    public static Broker behind(PulsarAdmin client) {
        PulsarAdminImpl admin = (PulsarAdminImpl) client;
        long askedMillis = admin.getClientConfigData().getRequestTimeoutMs();
        long maxMillis = TimeUnit.SECONDS.toMillis(MAX_WAIT_SECONDS);
        return new Broker(admin, askedMillis > 0 ? Math.min(askedMillis, maxMillis) : maxMillis);
    }

    public PulsarAdmin admin() {
        return admin;
    }

    public long timeoutMillis() {
        return requestTimeoutMs;
    }

    public JsonNode get(Route route) throws Failure {
        return body(call("GET", route.encoded(), HttpURLConnection.HTTP_OK));
    }

    public JsonNode put(Route route) throws Failure {
        return body(call("PUT", route.encoded(), HttpURLConnection.HTTP_OK));
    }

    /** Reads an answer into a record. Fields that a newer broker adds are ignored. */
    public static <T> T read(JsonNode json, Class<T> type, String what) throws Failure {
        Failure unreadable = new Failure(
                Kind.FAILED,
                "The answer is not " + what + ": check that the admin URL is a broker's, and that its"
                        + " entry-buckets NAR is this command's version.");
        if (!json.isObject()) {
            throw unreadable;
        }
        try {
            return ObjectMapperFactory.getMapper().getObjectMapper().convertValue(json, type);
        } catch (IllegalArgumentException e) {
            throw unreadable;
        }
    }

    /** Makes an idempotent request that has no body and expects none. Returns what the broker warns of. */
    public Optional<String> change(String method, Route route) throws Failure {
        return Optional.ofNullable(
                call(method, route.encoded(), HttpURLConnection.HTTP_NO_CONTENT).getHeader("Entry-Buckets-Warning"));
    }

    private Response call(String method, String path, int expectedStatus) throws Failure {
        Response response = sendToFirstThatAnswers(method, path);

        if (response.getStatusCode() != expectedStatus) {
            throw Diagnosis.ofAnswer(
                    response.getUri().getBaseUrl(),
                    response.getStatusCode(),
                    body(response).path("reason").textValue());
        }
        return response;
    }

    /** An admin URL may list several brokers. */
    private Response sendToFirstThatAnswers(String method, String path) throws Failure {
        List<URI> uris = uris(path);
        for (int i = 0; ; i++) {
            try {
                return send(method, uris.get(i));
            } catch (CompletionException e) {
                if (i == uris.size() - 1) {
                    throw Diagnosis.ofSilence(admin.getServiceUrl(), e, requestTimeoutMs);
                }
            }
        }
    }

    private List<URI> uris(String path) throws Failure {
        ServiceURI service = ServiceURI.create(admin.getServiceUrl());
        if (!List.of("http", "https").contains(service.getServiceScheme())) {
            throw Diagnosis.ofBadUrl(admin.getServiceUrl());
        }
        String fullPath = StringUtils.stripEnd(service.getServicePath(), "/") + BASE_PATH + path;
        return Arrays.stream(service.getServiceHosts())
                .map(host -> URI.create(service.getServiceScheme() + "://" + host + fullPath))
                .toList();
    }

    private Response send(String method, URI uri) throws Failure {
        RequestBuilder request =
                new RequestBuilder(method).setUrl(uri.toString()).setHeader("Accept", "application/json");
        try {
            Map<String, String> credentials = await(computeAuthHeaders(uri));
            if (credentials != null) {
                credentials.forEach(request::setHeader);
            }
        } catch (CompletionException | IllegalArgumentException e) {
            throw new Failure(
                    Kind.DENIED,
                    "The credentials cannot be loaded (" + Failure.detail(e)
                            + "): check --auth-params, or authParams in client.conf.");
        }
        return await(admin.getAsyncHttpConnector().executeRequest(request.build()));
    }

    private <T> T await(CompletableFuture<T> future) {
        return future.orTimeout(requestTimeoutMs, TimeUnit.MILLISECONDS).join();
    }

    private static JsonNode body(Response response) {
        try {
            return ObjectMapperFactory.getMapper().getObjectMapper().readTree(response.getResponseBodyAsBytes());
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }
}
