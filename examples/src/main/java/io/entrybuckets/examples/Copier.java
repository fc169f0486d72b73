package io.entrybuckets.examples;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.Messages;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.Transaction;

/** Consume, transform, produce: each input gives exactly one output, whatever fails. */
public final class Copier {
    private static final int BATCH = 200;
    private static final Duration BATCH_WAIT = Duration.ofMillis(50);

    /** May throw, after which the message and the rest of its batch come again. */
    public interface Transform {
        byte[] apply(byte[] input) throws Exception;
    }

    private Copier() {}

    /** Copies one batch in one transaction, and returns false if that was aborted. */
    public static boolean copyBatch(
            PulsarClient client, StreamConsumer<byte[]> input, Producer<byte[]> output, Transform transform)
            throws PulsarClientException {
        Messages<byte[]> batch = input.receiveMulti(BATCH, BATCH_WAIT);
        if (batch.count() == 0) {
            return true;
        }
        Transaction transaction = client.newTransaction();
        // First, so that an abort gives the batch back however early it comes.
        input.acknowledgeCumulative(batch.lastId(), transaction);
        List<CompletableFuture<?>> sends = new ArrayList<>();
        try {
            for (Message<byte[]> message : batch) {
                sends.add(output.async()
                        .newMessage()
                        .key(message.key().orElseThrow())
                        .value(transform.apply(message.value()))
                        .transaction(transaction)
                        .send());
            }
            sends.forEach(CompletableFuture::join);
            transaction.commit();
            return true;
        } catch (Exception failure) {
            // A send that arrives after the abort is refused, which stalls the producer. If the abort fails, the
            // timeout does it.
            CompletableFuture.allOf(sends.toArray(CompletableFuture<?>[]::new))
                    .handle((sent, error) -> transaction.async().abort())
                    .thenCompose(aborting -> aborting)
                    .exceptionally(error -> null)
                    .join();
            return false;
        }
    }
}
