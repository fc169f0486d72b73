package io.entrybuckets.broker.internal.pulsar.catalog;

import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.entry.Namespaces;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.SubscriptionOption;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/** Decides whether a member may attach to a segment, and has a new subscription registered before its first read. */
public final class Admission {
    /** A lone member opens a consumer on each. Pulsar's own limit on active segments is 64 by default. */
    private static final int MAX_SEGMENTS = 4_096;

    private final PulsarService pulsar;
    private final Topics topics;
    private final @Nullable String settingsFault;
    private final TopicName topic;

    private final InFlight registering = new InFlight();

    public Admission(PulsarService pulsar, Topics topics, @Nullable String settingsFault, TopicName topic) {
        this.pulsar = pulsar;
        this.topics = topics;
        this.settingsFault = settingsFault;
        this.topic = topic;
    }

    public static <T> CompletableFuture<T> refuse(Refusal refusal) {
        return CompletableFuture.failedFuture(new BrokerServiceException.NotAllowedException(refusal.asErrorText()));
    }

    /** Adds the subscription's birth to a refusal, so that a member can tell whether it is the one that it knows. */
    public static Throwable withBirth(Throwable error, String birth) {
        return FutureUtil.unwrapCompletionException(error) instanceof BrokerServiceException.NotAllowedException refusal
                        && refusal.getMessage() != null
                        && Refusal.in(refusal.getMessage()).isPresent()
                ? new BrokerServiceException.NotAllowedException(Birth.ahead(birth, refusal.getMessage()))
                : error;
    }

    public static Refusal because(MalformedException fault) {
        return new Refusal("the consumer sent a " + fault.getMessage() + ". Nothing was acknowledged. Consume through"
                + " EntryBuckets.builder(), of the same release as the NAR");
    }

    public static Refusal reservedName() {
        return new Refusal(
                "subscription names that end in " + SubscriptionNodes.SUFFIX + " are reserved. Choose another");
    }

    public static Refusal notEnabled(TopicName topic) {
        return new Refusal(
                Refusal.Kind.NOT_ENABLED, topic + " is not enabled. Run: pulsar-admin entry-buckets enable " + topic);
    }

    public static Refusal deleted(String subscription, TopicName topic) {
        return new Refusal(
                Refusal.Kind.DELETED,
                "subscription " + subscription + ", or its topic " + topic + ", has been deleted");
    }

    /** {@code birth} is that of the subscription's cursor in this log, or null if there is none. */
    public CompletableFuture<Void> admit(SubscriptionOption option, @Nullable String birth) {
        if (settingsFault != null) {
            return refuse(new Refusal(
                    Refusal.Kind.BAD_SETTING,
                    "broker " + pulsar.getBrokerId() + " has a bad setting: " + settingsFault));
        }
        Identity identity;
        try {
            identity = Identity.from(option.getMetadata());
        } catch (MalformedException e) {
            return refuse(because(e));
        }
        boolean control = identity.role() == Identity.Role.CONTROL;
        return read(control).thenCompose(found -> {
            if (found.isEmpty()) {
                return CompletableFuture.failedFuture(
                        new BrokerServiceException.TopicNotFoundException(topic + " does not exist"));
            }
            Refusal refusal = refusalFor(found.get(), control);
            if (refusal != null) {
                return refuse(refusal);
            }
            return mayGoOn(option, birth, control, found.get()).thenCompose(may -> {
                if (!may) {
                    return refuse(deleted(option.getSubscriptionName(), topic));
                }
                return control ? register(option, identity, found.get()) : CompletableFuture.completedFuture(null);
            });
        });
    }

    /** A member that has been in a subscription must not make it again: nobody would be left to read its backlog. */
    private CompletableFuture<Boolean> mayGoOn(
            SubscriptionOption option, @Nullable String birth, boolean control, TopicLayout found) {
        String expected = option.getMetadata().get(Birth.PROPERTY);
        if (expected == null) {
            return CompletableFuture.completedFuture(true);
        } else if (!expected.equals(Birth.NONE) && !expected.equals(birth)) {
            return CompletableFuture.completedFuture(false);
        }
        // A new segment may lack its cursor, and Pulsar deletes a registration before the cursors.
        return birth == null || (control && !found.isClassic())
                ? topics.catalogOf(found.name()).has(found, option.getSubscriptionName())
                : CompletableFuture.completedFuture(true);
    }

    private CompletableFuture<Void> register(SubscriptionOption option, Identity identity, TopicLayout found) {
        String name = option.getSubscriptionName();
        if (SubscriptionNodes.isAlias(name) && !found.isClassic()) {
            return refuse(reservedName());
        }
        if (found.isClassic() || !option.getMetadata().containsKey(Namespaces.CONSUMER_PROPERTY)) {
            return registerOnce(name, identity.startAtLatest(), found);
        }
        NamespaceSubscriptions inNamespace = topics.scalable().orElseThrow().namespaceSubscriptions();
        return inNamespace
                .isOwed(found, name)
                .thenCompose(owed -> registerOnce(name, identity.startAtLatest() && !owed, found))
                .thenCompose(registered -> inNamespace.mark(found, name));
    }

    private static @Nullable Refusal refusalFor(TopicLayout found, boolean control) {
        int segments = found.logs().size();
        if (!found.enabled()) {
            return notEnabled(found.name());
        } else if (control && segments > MAX_SEGMENTS) {
            String fix = found.isClassic()
                    ? "Use a topic with fewer partitions"
                    : "Merge some, or shorten its retention so that sealed ones are pruned";
            return new Refusal(found.name() + " has " + segments + " segments, active and sealed, and the limit is "
                    + MAX_SEGMENTS + ". " + fix);
        }
        return null;
    }

    /** The cache is good enough to say yes to a member that the coordinator has admitted; a no is always fresh. */
    private CompletableFuture<Optional<TopicLayout>> read(boolean fresh) {
        return topics.read(topic, fresh)
                .thenCompose(
                        found -> fresh || found.filter(TopicLayout::enabled).isPresent()
                                ? CompletableFuture.completedFuture(found)
                                : read(true));
    }

    public CompletableFuture<Void> registerOnce(String subscription, boolean startAtLatest, TopicLayout found) {
        return registering.once(
                subscription, () -> topics.catalogOf(found.name()).register(found, subscription, startAtLatest));
    }
}
