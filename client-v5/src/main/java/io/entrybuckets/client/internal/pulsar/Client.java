package io.entrybuckets.client.internal.pulsar;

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

/** Pulsar's own client in all but stream consumers, which share its connections and close with it. */
final class Client implements PulsarClient {
    private final PulsarClient stock;
    private final PulsarClientImpl connections;

    /** Guarded by this, as is {@link #closed}. */
    private final Set<Member<?>> members = new HashSet<>();

    private boolean closed;

    Client(PulsarClient stock, PulsarClientImpl connections) {
        this.stock = stock;
        this.connections = connections;
    }

    @Override
    public <T> StreamConsumerBuilder<T> newStreamConsumer(Schema<T> schema) {
        return new ConsumerBuilder<>(this, schema);
    }

    /** Starts a member, which closes with this client. */
    synchronized <T> CompletableFuture<Member<T>> join(ConsumerOptions<T> options) {
        if (closed) {
            return CompletableFuture.failedFuture(
                    new PulsarClientException.AlreadyClosedException("The client is closed"));
        }
        Member<T> member = new Member<>(connections, options);
        members.add(member);
        member.closed().thenRun(() -> forget(member));
        return member.join().thenApply(joined -> member);
    }

    private synchronized void forget(Member<?> member) {
        members.remove(member);
    }

    private CompletableFuture<Void> closeMembers() {
        List<Member<?>> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(members);
        }
        return FutureUtil.waitForAll(open.stream().map(Member::close).toList());
    }

    @Override
    public void close() throws PulsarClientException {
        try {
            Errors.await(closeMembers());
        } finally {
            stock.close();
        }
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return closeMembers().thenCompose(done -> stock.closeAsync());
    }

    @Override
    public void shutdown() {
        closeMembers();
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
