package io.entrybuckets.testkit;

import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.SubscriptionType;

/** The loop of a {@link Worker} for Pulsar's classic Key_Shared consumer, which acknowledges one message at a time. */
public final class KeySharedWorker implements AutoCloseable {
    private static final int RECEIVE_LIMIT_MILLIS = 20;

    private final Consumer<byte[]> consumer;
    private final FutureTask<?> loop;
    private volatile boolean closing;

    private KeySharedWorker(Consumer<byte[]> consumer, Handler handler) {
        this.consumer = consumer;
        loop = new FutureTask<>(() -> {
            while (!closing) {
                Message<byte[]> message = consumer.receive(RECEIVE_LIMIT_MILLIS, TimeUnit.MILLISECONDS);
                if (message != null) {
                    handler.handle(Payload.decode(message.getValue()));
                    consumer.acknowledgeAsync(message);
                }
            }
            return null;
        });
    }

    /** A consumer of bytes, from the earliest message. */
    public static ConsumerBuilder<byte[]> consumer(PulsarClient client, String topic, String subscription) {
        return client.newConsumer()
                .topic(topic)
                .subscriptionName(subscription)
                .subscriptionType(SubscriptionType.Key_Shared)
                .subscriptionInitialPosition(SubscriptionInitialPosition.Earliest);
    }

    /** Takes over a consumer and runs it. */
    public static KeySharedWorker start(Consumer<byte[]> consumer, Handler handler) {
        KeySharedWorker worker = new KeySharedWorker(consumer, handler);
        new Thread(worker.loop, "key-shared-" + consumer.getConsumerName()).start();
        return worker;
    }

    /** Finishes the message in hand, and closes the consumer, which sends its last acknowledgements. */
    @Override
    public void close() throws Exception {
        closing = true;
        try (consumer) {
            loop.get(1, TimeUnit.MINUTES);
        }
    }
}
