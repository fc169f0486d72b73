package io.entrybuckets.client.internal.pulsar.consumer;

import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.link.LinkConsumer;
import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.entry.Namespaces;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.common.naming.NamespaceName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the brokers that a subscription reads a whole namespace, so that they keep later topics for it while no consumer
 * runs. Owned by the consumer's event loop.
 */
final class NamespaceSignUp {
    private static final Logger LOG = LoggerFactory.getLogger(NamespaceSignUp.class);

    private final Subscriber<?> subscriber;
    private final ConsumerOptions.Namespace namespace;

    /** The last attempt, which gives whether the subscription is stored. */
    private CompletableFuture<Boolean> attempt = CompletableFuture.completedFuture(false);

    private boolean warned;

    NamespaceSignUp(Subscriber<?> subscriber, ConsumerOptions.Namespace namespace) {
        this.subscriber = subscriber;
        this.namespace = namespace;
    }

    /**
     * Asks, unless that is done or under way. The future never fails. Call it only when every listed topic has been
     * joined, since from then on a topic that lacks the subscription starts at its first message.
     *
     * @param log any of the namespace's, to ask through. Without one it takes the probe, which a policy may forbid
     */
    CompletableFuture<Boolean> ensure(Optional<String> log) {
        if (!attempt.getNow(true)) {
            ConsumerOptions.DeadLetter letters = subscriber.options.keyed().deadLetter();
            String except =
                    letters == null ? "" : letters.topic().toScalableTopic().toString();
            String probe = Namespaces.probe(NamespaceName.get(namespace.name())).toString();
            attempt = LinkConsumer.knock(
                            subscriber.client,
                            log.orElse(probe),
                            /* create= */ log.isEmpty(),
                            subscriber.options.subscription(),
                            Map.of(Namespaces.STORE_PROPERTY, except),
                            namespace.filters())
                    .thenApplyAsync(this::onAnswer, subscriber.loop);
        }
        return attempt;
    }

    private boolean onAnswer(String answer) {
        boolean stored = answer.contains(Namespaces.STORED);
        Refusal refusal = Refusal.in(answer).orElse(null);
        if (refusal != null) {
            subscriber.end(Errors.of(refusal));
        } else if (!stored && !warned) {
            warned = true;
            LOG.warn(
                    "[{} / {}] Cannot store the subscription with the namespace, and will try again. Until then, a topic"
                            + " that is made while no consumer runs keeps nothing for it: {}",
                    subscriber.options.label(),
                    subscriber.options.subscription(),
                    answer);
        }
        return stored;
    }
}
