package io.entrybuckets.admin.internal.pulsar.letters;

import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.pulsar.client.admin.Lookup;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.client.admin.internal.PulsarAdminImpl;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.conf.ClientConfigurationData;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;

/** A client for messages, with the credentials and the TLS settings of the admin connection. */
public record Connection(Broker broker, PulsarClientImpl client) implements AutoCloseable {
    private static final String TLS = "pulsar+ssl://";

    /**
     * Without a URL, it asks the broker for its own. That of client.conf might be another cluster's than the one that
     * {@code --admin-url} names.
     */
    public static Connection open(Broker broker, TopicName topic, Optional<String> serviceUrl) throws Failure {
        String url = serviceUrl.isPresent() ? serviceUrl.get() : lookUp(broker, topic);
        silenceClientLog();
        ClientConfigurationData conf =
                ((PulsarAdminImpl) broker.admin()).getClientConfigData().clone();
        conf.setServiceUrl(url);
        conf.setUseTls(url.startsWith(TLS));
        conf.setOperationTimeoutMs(broker.timeoutMillis());
        conf.setLookupTimeoutMs(broker.timeoutMillis());
        Connection connection;
        try {
            connection = new Connection(broker, new PulsarClientImpl(conf));
        } catch (PulsarClientException | RuntimeException e) {
            throw Failure.usage("Cannot connect to '" + url + "' (" + Failure.detail(e) + "): check --service-url.");
        }
        try {
            connection.await(connection.client.getConnectionToServiceUrl(), "connect to " + url);
            return connection;
        } catch (Failure e) {
            connection.close();
            throw new Failure(
                    e.kind() == Kind.DENIED ? Kind.DENIED : Kind.UNREACHABLE,
                    e.getMessage() + " If clients use another address, such as a proxy's, give it as --service-url.");
        }
    }

    private static String lookUp(Broker broker, TopicName topic) throws Failure {
        Lookup lookups = broker.admin().lookups();
        // This lookup may miss a scalable topic. Any broker will do, and a non-persistent name need not exist.
        String anyName = "non-persistent://" + topic.getNamespace() + "/any";
        CompletableFuture<String> found = lookups.lookupTopicAsync(topic.toString())
                .exceptionallyCompose(error ->
                        FutureUtil.unwrapCompletionException(error) instanceof PulsarAdminException.NotFoundException
                                ? lookups.lookupTopicAsync(anyName)
                                : CompletableFuture.failedFuture(error));
        String url = await(broker, found, "look up " + topic);
        if (url == null || (broker.admin().getServiceUrl().startsWith("https") && !url.startsWith(TLS))) {
            throw Failure.usage(
                    "The broker's port for clients and its web port do not both speak TLS: give --service-url.");
        }
        return url;
    }

    /** pulsar-admin logs to standard output, where the client's lines would spoil ours. */
    private static void silenceClientLog() {
        try {
            Class.forName("org.apache.logging.log4j.core.config.Configurator")
                    .getMethod("setLevel", String.class, String.class)
                    .invoke(null, "", "OFF");
        } catch (ReflectiveOperationException expected) {
            // Alone, the commands have no log.
        }
    }

    /** @param action completes "Cannot ..." */
    <T> T await(CompletableFuture<T> future, String action) throws Failure {
        return await(broker, future, action);
    }

    static <T> T await(Broker broker, CompletableFuture<T> future, String action) throws Failure {
        try {
            return future.orTimeout(broker.timeoutMillis(), TimeUnit.MILLISECONDS)
                    .join();
        } catch (CompletionException e) {
            Throwable cause = FutureUtil.unwrapCompletionException(e);
            String cannot = "Cannot " + action;
            if (cause instanceof PulsarClientException.ConsumerBusyException) {
                throw new Failure(
                        Kind.TRY_AGAIN, cannot + ", because a consumer is reading them: close it, and try again.");
            } else if (cause instanceof TimeoutException || cause instanceof PulsarClientException.TimeoutException) {
                throw new Failure(Kind.UNREACHABLE, cannot + ": no broker has answered in time.");
            }
            boolean denied = cause instanceof PulsarClientException.AuthenticationException
                    || cause instanceof PulsarClientException.AuthorizationException
                    || cause instanceof PulsarAdminException.NotAuthorizedException;
            throw denied
                    ? new Failure(Kind.DENIED, cannot + " with these credentials: grant the role that permission.")
                    : new Failure(Kind.FAILED, cannot + " (" + Failure.detail(cause) + ").");
        }
    }

    /** Closes every consumer and producer too. */
    @Override
    public void close() {
        try {
            client.close();
        } catch (PulsarClientException expected) {
            // Each copy and each acknowledgement has had its receipt.
        }
    }
}
