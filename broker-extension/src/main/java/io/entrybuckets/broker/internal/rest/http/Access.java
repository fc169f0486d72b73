package io.entrybuckets.broker.internal.rest.http;

import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.apache.pulsar.common.policies.data.NamespaceOperation.GET_TOPICS;
import static org.apache.pulsar.common.policies.data.PolicyName.PARTITION;

import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.authentication.AuthenticationDataSource;
import org.apache.pulsar.broker.authentication.AuthenticationDataSubscription;
import org.apache.pulsar.broker.authorization.AuthorizationService;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.PolicyOperation;
import org.apache.pulsar.common.policies.data.TopicOperation;
import org.jspecify.annotations.Nullable;

/** Authorization: what a route asks of its caller, which is what Pulsar's nearest route asks. Its provider decides. */
public enum Access {
    /** As for a topic's stats, or the list of a namespace's topics. */
    READ("read", "grant it produce or consume there"),
    /** As for splitting a segment. */
    WRITE("change", Access.ADMIN),
    CONSUME("consume from", Access.GRANT_CONSUME),
    PEEK("peek into", Access.GRANT_CONSUME),
    SKIP("skip messages of", Access.GRANT_CONSUME),
    SEEK("seek in", Access.GRANT_CONSUME),
    /** As for an unload, which is how an operator has Pulsar disconnect consumers. */
    MOVE_MEMBERS("move the members of", Access.ADMIN);

    private static final String ADMIN = "use an admin role of the tenant, or a superuser";
    private static final String GRANT_CONSUME = "grant it consume there, and the subscription if that is restricted";

    private final String verb;
    private final String fix;

    Access(String verb, String fix) {
        this.verb = verb;
        this.fix = fix;
    }

    /** Completes if the caller has this access to the topic, and fails with a {@link RouteException} if not. */
    public CompletableFuture<Void> require(PulsarService pulsar, Request request, TopicName topic) {
        return require(
                pulsar, request.caller(), topic.getTenant(), topic.toString(), service -> ask(service, request, topic));
    }

    /** As for a topic. Any access but {@link #READ} counts as {@link #WRITE}. */
    public CompletableFuture<Void> require(PulsarService pulsar, Request request, NamespaceName namespace) {
        Caller caller = request.caller();
        Function<AuthorizationService, CompletableFuture<Boolean>> question = service -> this == READ
                ? service.allowNamespaceOperationAsync(
                        namespace, GET_TOPICS, caller.originalRole(), caller.role(), caller.credentials())
                : service.allowNamespacePolicyOperationAsync(
                        namespace,
                        PARTITION,
                        PolicyOperation.WRITE,
                        caller.originalRole(),
                        caller.role(),
                        caller.credentials());
        return require(pulsar, caller, namespace.getTenant(), "namespace " + namespace, question);
    }

    private CompletableFuture<Void> require(
            PulsarService pulsar,
            Caller caller,
            String tenant,
            String what,
            Function<AuthorizationService, CompletableFuture<Boolean>> question) {
        if (!pulsar.getConfiguration().isAuthenticationEnabled()
                || !pulsar.getBrokerService().isAuthorizationEnabled()) {
            return CompletableFuture.completedFuture(null);
        }
        if (caller.role() == null) {
            return CompletableFuture.failedFuture(new RouteException(
                    HTTP_UNAUTHORIZED, "The request names no role: send credentials that this broker accepts."));
        }
        return question.apply(pulsar.getBrokerService().getAuthorizationService())
                .exceptionallyCompose(failure -> denyIfThatIsTheCause(pulsar, tenant, failure))
                .thenAccept(allowed -> {
                    if (!allowed) {
                        throw new RouteException(
                                HTTP_FORBIDDEN,
                                "Role '" + caller.actingRole() + "' may not " + verb + " " + what + ": " + fix + ".");
                    }
                });
    }

    private CompletableFuture<Boolean> ask(AuthorizationService service, Request request, TopicName topic) {
        Caller caller = request.caller();
        BiFunction<TopicOperation, @Nullable AuthenticationDataSource, CompletableFuture<Boolean>> allows =
                (operation, credentials) -> service.allowTopicOperationAsync(
                        topic, operation, caller.originalRole(), caller.role(), credentials);
        return switch (this) {
            case READ -> allows.apply(TopicOperation.GET_STATS, caller.credentials());
            case WRITE ->
                service.allowTopicPolicyOperationAsync(
                        topic,
                        PARTITION,
                        PolicyOperation.WRITE,
                        caller.originalRole(),
                        caller.role(),
                        caller.credentials());
            case CONSUME -> allows.apply(TopicOperation.CONSUME, caller.credentials());
            case PEEK -> allows.apply(TopicOperation.PEEK_MESSAGES, withSubscription(request));
            case SKIP -> allows.apply(TopicOperation.SKIP, withSubscription(request));
            case SEEK -> allows.apply(TopicOperation.RESET_CURSOR, withSubscription(request));
            case MOVE_MEMBERS -> allows.apply(TopicOperation.UNLOAD, caller.credentials());
        };
    }

    /** A namespace may keep a subscription for certain roles. */
    private static AuthenticationDataSource withSubscription(Request request) {
        return new AuthenticationDataSubscription(request.caller().credentials(), request.subscription());
    }

    /**
     * Pulsar's provider fails with 404 for a missing tenant, which would tell any role which tenants exist. It also fails,
     * instead of answering no, for a subscription that lacks the prefix that the namespace demands.
     */
    private static CompletableFuture<Boolean> denyIfThatIsTheCause(
            PulsarService pulsar, String tenant, Throwable failure) {
        boolean badPrefix = String.valueOf(failure.getMessage()).contains("subscription name needs to be prefixed");
        return pulsar.getPulsarResources()
                .getTenantResources()
                .getTenantAsync(tenant)
                .thenCompose(found -> badPrefix || found.isEmpty()
                        ? CompletableFuture.completedFuture(false)
                        : CompletableFuture.failedFuture(failure));
    }
}
