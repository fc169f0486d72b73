package io.entrybuckets.it.keyshared;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.SubscriptionType;

/** A Key_Shared consumer on default settings, for any version of the Java client. It talks as {@link ForeignConsumer} says. */
public final class ClassicConsumerMain {
    private ClassicConsumerMain() {}

    /** Takes the service URL, the topic, the subscription and a name. */
    public static void main(String[] arguments) throws Exception {
        PrintStream out = System.out;
        System.setOut(System.err);
        Semaphore answers = new Semaphore(0);
        Thread reader = new Thread(() -> new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .forEach(line -> answers.release()));
        reader.setDaemon(true);
        reader.start();
        try (PulsarClient client =
                        PulsarClient.builder().serviceUrl(arguments[0]).build();
                Consumer<byte[]> consumer = client.newConsumer()
                        .topic(arguments[1])
                        .subscriptionName(arguments[2])
                        .consumerName(arguments[3])
                        .subscriptionType(SubscriptionType.Key_Shared)
                        .subscribe()) {
            out.println("ready");
            while (reader.isAlive()) {
                Message<byte[]> message = consumer.receive(50, TimeUnit.MILLISECONDS);
                if (message != null) {
                    ByteBuffer value = ByteBuffer.wrap(message.getData());
                    out.println(value.getInt() + " " + value.getInt());
                    while (!answers.tryAcquire(50, TimeUnit.MILLISECONDS)) {
                        if (!reader.isAlive()) {
                            return;
                        }
                    }
                    consumer.acknowledgeAsync(message);
                }
            }
        }
    }
}
