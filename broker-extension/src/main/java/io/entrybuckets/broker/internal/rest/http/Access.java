package io.entrybuckets.broker.internal.rest.http;

import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.apache.pulsar.common.policies.data.NamespaceOperation.GET_TOPICS;
import static org.apache.pulsar.common.policies.data.PolicyName.PARTITION;

import io.entrybuckets.proto.internal.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pulsar.broker.PulsarServerException;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.authentication.AuthenticationDataSource;
import org.apache.pulsar.broker.authentication.AuthenticationDataSubscription;
import org.apache.pulsar.broker.authorization.AuthorizationService;
import org.apache.pulsar.broker.resources.PulsarResources;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.PolicyOperation;
import org.apache.pulsar.common.policies.data.SubscriptionAuthMode;
import org.apache.pulsar.common.policies.data.TopicOperation;
import org.jspecify.annotations.Nullable;

/** Authorization: what a route asks of its caller, which is what Pulsar's nearest route asks. Its provider decides. */
public enum Access {
    /** As for a topic's stats, or the list of a namespace's topics. */
    READ(TopicOperation.GET_STATS, "read", "grant it produce or consume there"),

    /** As for splitting a segment, which is the writing of a policy. */
    WRITE(null, "change", Access.ADMIN),

    CONSUME(TopicOperation.CONSUME, "consume from", Access.GRANT_CONSUME),
    PEEK(TopicOperation.PEEK_MESSAGES, "peek into", Access.GRANT_CONSUME),
    SKIP(TopicOperation.SKIP, "skip messages of", Access.GRANT_CONSUME),
    SEEK(TopicOperation.RESET_CURSOR, "seek in", Access.GRANT_CONSUME),

    /** As for an unload, which is how an operator has Pulsar disconnect consumers. */
    MOVE_MEMBERS(TopicOperation.UNLOAD, "move the members of", Access.ADMIN);

    private static final String ADMIN = "use an admin role of the tenant, or a superuser";
    private static final String GRANT_CONSUME = "grant it consume there, and the subscription if that is restricted";

    private final @Nullable TopicOperation operation;
    private final String verb;
    private final String fix;

    Access(@Nullable TopicOperation operation, String verb, String fix) {
        this.operation = operation;
        this.verb = verb;
        this.fix = fix;
    }

    /** Completes if the caller has this access to the topic, and fails with a {@link RouteException} if not. */
    public CompletableFuture<Void> require(PulsarService pulsar, Request request, TopicName topic) {
        return require(
                pulsar,
                request.caller(),
                topic.getNamespaceObject(),
                topic.toString(),
                service -> ask(service, request.caller(), topic, request::subscription));
    }

    /** Gives whether the caller may peek into a subscription. A provider that fails counts as a no. */
    public static CompletableFuture<Boolean> mayPeek(
            PulsarService pulsar, Request request, TopicName topic, String subscription) {
        return PEEK.require(
                        pulsar,
                        request.caller(),
                        topic.getNamespaceObject(),
                        topic.toString(),
                        service -> PEEK.ask(service, request.caller(), topic, () -> subscription))
                .handle((allowed, refusal) -> refusal == null);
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
        return require(pulsar, caller, namespace, "namespace " + namespace, question);
    }

    private CompletableFuture<Void> require(
            PulsarService pulsar,
            Caller caller,
            NamespaceName namespace,
            String what,
            Function<AuthorizationService, CompletableFuture<Boolean>> question) {
        if (!pulsar.getConfiguration().isAuthenticationEnabled()
                || !pulsar.getBrokerService().isAuthorizationEnabled()) {
            return completedFuture(null);
        }
        if (caller.role() == null) {
            return failedFuture(new RouteException(
                    HTTP_UNAUTHORIZED, "The request names no role: send credentials that this broker accepts."));
        }
        return question.apply(pulsar.getBrokerService().getAuthorizationService())
                .exceptionallyCompose(failure -> meansNo(pulsar.getPulsarResources(), namespace, failure)
                        .thenCompose(no -> no ? completedFuture(false) : failedFuture(failure)))
                .thenAccept(allowed -> {
                    if (!allowed) {
                        throw new RouteException(
                                HTTP_FORBIDDEN,
                                "Role '" + caller.actingRole() + "' may not " + verb + " " + what + ": " + fix + ".");
                    }
                });
    }

    private CompletableFuture<Boolean> ask(
            AuthorizationService service, Caller caller, TopicName topic, Supplier<String> subscription) {
        // A namespace may keep a subscription for certain roles.
        AuthenticationDataSource credentials = this == PEEK || this == SKIP || this == SEEK
                ? new AuthenticationDataSubscription(caller.credentials(), subscription.get())
                : caller.credentials();
        return operation == null
                ? service.allowTopicPolicyOperationAsync(
                        topic, PARTITION, PolicyOperation.WRITE, caller.originalRole(), caller.role(), credentials)
                : service.allowTopicOperationAsync(topic, operation, caller.originalRole(), caller.role(), credentials);
    }

    /**
     * Pulsar's provider fails with 404 for a missing tenant, which would tell any role which tenants exist. It also fails,
     * instead of answering no, for a subscription that lacks the prefix that the namespace demands. That is its only
     * {@link PulsarServerException}.
     */
    private static CompletableFuture<Boolean> meansNo(
            PulsarResources resources, NamespaceName namespace, Throwable failure) {
        return resources
                .getTenantResources()
                .getTenantAsync(namespace.getTenant())
                .thenCombine(resources.getNamespaceResources().getPoliciesAsync(namespace), (tenant, policies) -> {
                    boolean demandsPrefix = policies.isPresent()
                            && policies.get().subscription_auth_mode == SubscriptionAuthMode.Prefix;
                    return tenant.isEmpty()
                            || (demandsPrefix && Futures.cause(failure) instanceof PulsarServerException);
                });
    }
}
