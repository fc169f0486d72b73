package io.entrybuckets.broker.internal.rest;

import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response.Status;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.authentication.AuthenticationDataSource;
import org.apache.pulsar.broker.authorization.AuthorizationService;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.PolicyName;
import org.apache.pulsar.common.policies.data.PolicyOperation;
import org.apache.pulsar.common.policies.data.TopicOperation;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/** Authorization: what a route asks of its caller. The broker's own provider decides. */
enum Access {
    /** What Pulsar asks for a topic's stats. */
    READ("read", "grant it produce or consume on the topic or its namespace"),
    /** What Pulsar asks for splitting a segment. */
    WRITE("change", "use an admin role of the tenant, or a superuser");

    /**
     * Who sent a request, as the broker's authentication filter found.
     *
     * @param originalRole whom a proxy speaks for
     */
    record Caller(
            @Nullable String role,
            @Nullable String originalRole,
            @Nullable AuthenticationDataSource credentials) {}

    private final String verb;
    private final String fix;

    Access(String verb, String fix) {
        this.verb = verb;
        this.fix = fix;
    }

    /** Completes if the caller has this access to the topic, and fails with a {@link RouteException} if not. */
    CompletableFuture<Void> require(PulsarService pulsar, Caller caller, TopicName topic) {
        if (!pulsar.getConfiguration().isAuthenticationEnabled()
                || !pulsar.getBrokerService().isAuthorizationEnabled()) {
            return CompletableFuture.completedFuture(null);
        }
        if (caller.role() == null) {
            return CompletableFuture.failedFuture(new RouteException(
                    Status.UNAUTHORIZED, "The request names no role: send credentials that this broker accepts."));
        }
        return ask(pulsar.getBrokerService().getAuthorizationService(), caller, topic)
                .exceptionallyCompose(Access::denyIfTenantIsMissing)
                .thenAccept(allowed -> {
                    if (!allowed) {
                        throw forbidden(caller, topic);
                    }
                });
    }

    private CompletableFuture<Boolean> ask(AuthorizationService service, Caller caller, TopicName topic) {
        return switch (this) {
            case READ ->
                service.allowTopicOperationAsync(
                        topic, TopicOperation.GET_STATS, caller.originalRole(), caller.role(), caller.credentials());
            case WRITE ->
                service.allowTopicPolicyOperationAsync(
                        topic,
                        PolicyName.PARTITION,
                        PolicyOperation.WRITE,
                        caller.originalRole(),
                        caller.role(),
                        caller.credentials());
        };
    }

    /** Pulsar's provider fails with 404 for a missing tenant, which would tell any role which tenants exist. */
    private static CompletableFuture<Boolean> denyIfTenantIsMissing(Throwable failure) {
        boolean missing = FutureUtil.unwrapCompletionException(failure) instanceof WebApplicationException web
                && web.getResponse().getStatus() == Status.NOT_FOUND.getStatusCode();
        return missing ? CompletableFuture.completedFuture(false) : CompletableFuture.failedFuture(failure);
    }

    private RouteException forbidden(Caller caller, TopicName topic) {
        String role = Objects.requireNonNullElse(caller.originalRole(), caller.role());
        return new RouteException(
                Status.FORBIDDEN, "Role '" + role + "' may not " + verb + " " + topic + ": " + fix + ".");
    }
}
