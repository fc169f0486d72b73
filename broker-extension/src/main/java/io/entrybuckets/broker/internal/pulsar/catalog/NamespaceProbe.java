package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.entry.Namespaces;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.authentication.AuthenticationDataSubscription;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.ServerCnx;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.broker.service.nonpersistent.NonPersistentTopic;
import org.apache.pulsar.common.naming.NamespaceName;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.policies.data.TopicOperation;

/** Answers a {@link Namespaces#probe}, and then closes. The topic itself is never stored. */
public final class NamespaceProbe extends NonPersistentTopic {
    private final Topics topics;

    public NamespaceProbe(String name, BrokerService broker, Topics topics) {
        super(name, broker);
        this.topics = topics;
    }

    @Override
    public CompletableFuture<Consumer> subscribe(SubscriptionOption option) {
        CompletableFuture<Consumer> answer = asksToStore(option)
                ? store(this, topics, option)
                : topics.isEnabled(TopicName.get(getName()).getNamespaceObject())
                        .thenCompose(enabled -> answer(enabled ? Namespaces.ENABLED : Namespaces.NOT_ENABLED));
        return answer.whenCompleteAsync((never, refusal) -> close(false), brokerService.executor());
    }

    public static boolean asksToStore(SubscriptionOption option) {
        return option.getMetadata() != null && option.getMetadata().containsKey(Namespaces.STORE_PROPERTY);
    }

    /** Answers a {@link Namespaces#STORE_PROPERTY}. Any topic of the namespace does, since a policy may forbid a probe. */
    public static CompletableFuture<Consumer> store(Topic asked, Topics topics, SubscriptionOption option) {
        NamespaceName namespace = TopicName.get(asked.getName()).getNamespaceObject();
        String name = option.getSubscriptionName();
        ScalableCatalog catalog = topics.scalable().orElse(null);
        if (catalog == null) {
            return answer("this broker has no scalable topics");
        } else if (SubscriptionNodes.isAlias(name)) {
            return Admission.refuse(Admission.reservedName());
        }
        Map<String, String> filters = option.getSubscriptionProperties().orElse(Map.of());
        String except = option.getMetadata().getOrDefault(Namespaces.STORE_PROPERTY, "");
        return mayConsumeAll(asked.getBrokerService(), namespace, option)
                .thenCompose(allowed -> allowed
                        ? catalog.namespaceSubscriptions()
                                .store(namespace, name, filters, except)
                                .thenCompose(stored -> answer(Namespaces.STORED))
                        : answer("the role lacks consume on the namespace"));
    }

    /** Pulsar has checked only the topic that was asked. Nobody has a right to the probe but through the namespace. */
    private static CompletableFuture<Boolean> mayConsumeAll(
            BrokerService broker, NamespaceName namespace, SubscriptionOption option) {
        if (!broker.isAuthorizationEnabled()) {
            return CompletableFuture.completedFuture(true);
        }
        return option.getCnx() instanceof ServerCnx cnx
                ? broker.getAuthorizationService()
                        .allowTopicOperationAsync(
                                Namespaces.probe(namespace),
                                TopicOperation.CONSUME,
                                cnx.getPrincipal(),
                                new AuthenticationDataSubscription(
                                        cnx.getAuthenticationData(), option.getSubscriptionName()))
                : CompletableFuture.completedFuture(false);
    }

    private static CompletableFuture<Consumer> answer(String text) {
        return CompletableFuture.failedFuture(new BrokerServiceException.NotAllowedException(text));
    }
}
