package io.entrybuckets.broker.internal.pulsar.topic;

import io.entrybuckets.broker.internal.pulsar.catalog.Admission;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.log.Segment;
import io.entrybuckets.proto.internal.wire.Letters;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pulsar.broker.service.BrokerServiceException;
import org.apache.pulsar.broker.service.Producer;
import org.apache.pulsar.broker.service.persistent.PersistentSubscription;
import org.apache.pulsar.common.naming.TopicName;

/**
 * Lets a producer of dead letters attach only where a subscription will keep them.
 *
 * <p>Pulsar makes the cursor, if the producer's role may subscribe. That is not enough on a scalable topic, which prunes
 * a sealed segment unless the subscription is registered too, and no client can register one for good.
 */
record LetterProducers(Segment log, Topics topics, Admission admission) {

    /** Calls {@code add} once the producer may attach: at once, for any producer but ours. */
    <T> CompletableFuture<T> admit(Producer producer, Supplier<CompletableFuture<T>> add) {
        String name = producer.getMetadata().get(Letters.KEPT_BY_PROPERTY);
        if (name == null) {
            return add.get();
        }
        PersistentSubscription keeper = log.topic().getSubscription(name);
        if (keeper == null || !keeper.getCursor().isDurable()) {
            return Admission.refuse(
                    new Refusal("it has no subscription " + name + " to keep the letters, and this client"
                            + " may not create one. Create it, or allow that and grant the role consume on the topic"));
        }
        return Topics.isClassic(TopicName.get(log.name()))
                ? add.get()
                : register(name).thenCompose(registered -> add.get());
    }

    private CompletableFuture<Void> register(String subscription) {
        return topics.read(log.wholeTopic(), /* fresh= */ true)
                .thenCompose(found -> found.isEmpty()
                        ? CompletableFuture.failedFuture(
                                new BrokerServiceException.TopicNotFoundException(log.wholeTopic() + " does not exist"))
                        : admission.registerOnce(subscription, /* startAtLatest= */ false, found.get()));
    }
}
