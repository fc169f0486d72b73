package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.client.internal.pulsar.consumer.Subscriber;
import io.entrybuckets.client.internal.pulsar.link.Errors;
import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.client.internal.pulsar.options.ReaderOptions;
import io.entrybuckets.client.internal.pulsar.reader.Reader;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.CheckpointConsumerBuilder;
import org.apache.pulsar.client.api.v5.ProducerBuilder;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.QueueConsumerBuilder;
import org.apache.pulsar.client.api.v5.StreamConsumerBuilder;
import org.apache.pulsar.client.api.v5.Transaction;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/** Pulsar's own client in all but stream consumers, which share its threads and close with it. */
final class Client implements PulsarClient {
    private final PulsarClient stock;

    /** The classic client that the stock one is built on. */
    final PulsarClientImpl connections;

    /** Guarded by this, as are the fields below. */
    private final Set<Subscriber<?>> consumers = new HashSet<>();

    private final Set<Reader<?>> readers = new HashSet<>();
    private @Nullable PulsarClientImpl consumerConnections;
    private boolean closed;

    Client(PulsarClient stock, PulsarClientImpl connections) {
        this.stock = stock;
        this.connections = connections;
    }

    @Override
    public <T> StreamConsumerBuilder<T> newStreamConsumer(Schema<T> schema) {
        return new ConsumerBuilder<>(this, schema);
    }

    /** Starts a consumer, which closes with this client. */
    synchronized <T> CompletableFuture<Subscriber<T>> join(ConsumerOptions<T> options) {
        if (closed) {
            return CompletableFuture.failedFuture(
                    new PulsarClientException.AlreadyClosedException("The client is closed"));
        }
        if (consumerConnections == null) {
            try {
                consumerConnections = ConsumerConnections.beside(connections);
            } catch (org.apache.pulsar.client.api.PulsarClientException e) {
                return CompletableFuture.failedFuture(Errors.toV5(e));
            }
        }
        Subscriber<T> consumer = new Subscriber<>(consumerConnections, options);
        consumers.add(consumer);
        consumer.closed().thenRun(() -> forget(consumer));
        return consumer.join().thenApply(joined -> consumer);
    }

    /** Makes a reader, which closes with this client. */
    synchronized <T> Reader<T> newReader(ReaderOptions<T> options) throws PulsarClientException {
        if (closed) {
            throw new PulsarClientException.AlreadyClosedException("The client is closed");
        }
        Reader<T> reader = new Reader<>(connections, options, this::forget);
        readers.add(reader);
        return reader;
    }

    private synchronized void forget(Reader<?> reader) {
        readers.remove(reader);
    }

    private synchronized void forget(Subscriber<?> consumer) {
        consumers.remove(consumer);
    }

    /** Closes the readers, and returns the consumers that are yet to be closed. */
    private List<Subscriber<?>> stop() {
        List<Subscriber<?>> open;
        List<Reader<?>> reading;
        synchronized (this) {
            closed = true;
            open = List.copyOf(consumers);
            reading = List.copyOf(readers);
        }
        reading.forEach(Reader::close);
        return open;
    }

    private CompletableFuture<Void> closeConsumers() {
        return FutureUtil.waitForAll(
                stop().stream().map(Subscriber::closeWithClient).toList());
    }

    /** Does nothing the second time. */
    private synchronized CompletableFuture<Void> closeConsumerConnections() {
        PulsarClientImpl open = consumerConnections;
        consumerConnections = null;
        return open == null ? CompletableFuture.completedFuture(null) : open.closeAsync();
    }

    @Override
    public void close() throws PulsarClientException {
        try {
            Errors.await(closeConsumers().thenCompose(done -> closeConsumerConnections()));
        } finally {
            // After an interrupt, consumers that still wait for their handlers are cut off, and keep their keys for a
            // lease.
            stop().forEach(Subscriber::shutdown);
            closeConsumerConnections();
            stock.close();
        }
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        CompletableFuture<Void> consumersClosed = closeConsumers();
        return consumersClosed
                .exceptionally(reportedBelow -> null)
                .thenCompose(done -> closeConsumerConnections())
                .thenCompose(done -> stock.closeAsync())
                .thenCompose(done -> consumersClosed);
    }

    @Override
    public void shutdown() {
        stop().forEach(Subscriber::shutdown);
        closeConsumerConnections();
        stock.shutdown();
    }

    @Override
    public <T> ProducerBuilder<T> newProducer(Schema<T> schema) {
        return stock.newProducer(schema);
    }

    @Override
    public <T> QueueConsumerBuilder<T> newQueueConsumer(Schema<T> schema) {
        return stock.newQueueConsumer(schema);
    }

    @Override
    public <T> CheckpointConsumerBuilder<T> newCheckpointConsumer(Schema<T> schema) {
        return stock.newCheckpointConsumer(schema);
    }

    @Override
    public Transaction newTransaction() throws PulsarClientException {
        return stock.newTransaction();
    }

    @Override
    public CompletableFuture<Transaction> newTransactionAsync() {
        return stock.newTransactionAsync();
    }
}
