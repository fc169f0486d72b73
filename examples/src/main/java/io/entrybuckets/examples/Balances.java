package io.entrybuckets.examples;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.client.Processor;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;

/**
 * A payments service that keeps the balances of its own accounts in memory, and saves them when they move.
 *
 * <p>A payment's key is its account, and its value the amount in cents. The balances are exact through restarts and
 * splits. To outlive a crash or a broken connection too, a service must save them before it acknowledges.
 */
public final class Balances implements KeyedConsumer.OwnershipListener {
    private static final int CONCURRENCY = 16;
    private static final int MAX_ATTEMPTS = 3;

    private final Map<String, Long> database;
    private final Map<String, Long> inMemory = new ConcurrentHashMap<>();

    private Balances(Map<String, Long> database) {
        this.database = database;
    }

    /** Starts one instance of the service. All instances share the database. */
    public static Processor start(PulsarClient client, String payments, String deadLetters, Map<String, Long> database)
            throws PulsarClientException {
        Balances balances = new Balances(database);
        return EntryBuckets.keyed(client.newStreamConsumer(Schema.string())
                        .topic(payments)
                        .subscriptionName("balances")
                        .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST))
                .listener(balances)
                .deadLetter(deadLetters, MAX_ATTEMPTS)
                .process(CONCURRENCY, balances::apply);
    }

    private void apply(Message<String> payment) {
        long cents = Long.parseLong(payment.value());
        inMemory.compute(
                payment.key().orElseThrow(),
                (account, known) -> cents + (known != null ? known : database.getOrDefault(account, 0L)));
    }

    @Override
    public void revoked(KeyedConsumer.Keys accounts) {
        inMemory.forEach((account, balance) -> {
            if (accounts.contains(account)) {
                database.put(account, balance);
            }
        });
        lost(accounts);
    }

    @Override
    public void lost(KeyedConsumer.Keys accounts) {
        inMemory.keySet().removeIf(accounts::contains);
    }
}
