package io.entrybuckets.client.internal.pulsar;

import java.util.concurrent.ScheduledExecutorService;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.impl.ConnectionPool;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.auth.AuthenticationDisabled;
import org.apache.pulsar.client.impl.conf.ClientConfigurationData;

/**
 * Connections for a client's stream consumers alone, on that client's network threads and with its credentials.
 *
 * <p>A lease must be renewed on time, and a connection that producers use cannot promise that: a broker stops reading
 * from it while one of them is over its rate, and Pulsar's producer closes it after some errors.
 */
final class ConsumerConnections extends PulsarClientImpl {
    private ConsumerConnections(PulsarClientImpl stock, ConnectionPool pool) throws PulsarClientException {
        super(
                withoutOwnedParts(stock.getConfiguration()),
                stock.eventLoopGroup(),
                pool,
                stock.timer(),
                null,
                null,
                stock.getScheduledExecutorProvider());
    }

    /** Close the result before {@code stock}, whose threads it runs on. */
    static PulsarClientImpl beside(PulsarClientImpl stock) throws PulsarClientException {
        // It is the pool that authenticates and encrypts, so the pool gets the whole configuration.
        ConnectionPool pool = new ConnectionPool(
                stock.instrumentProvider(), stock.getConfiguration(), stock.eventLoopGroup(), (ScheduledExecutorService)
                        stock.getScheduledExecutorProvider().getExecutor());
        return new ConsumerConnections(stock, pool);
    }

    /** A client starts and closes these parts of its configuration, and the stock one has done and will do so. */
    private static ClientConfigurationData withoutOwnedParts(ClientConfigurationData stock) {
        ClientConfigurationData conf = stock.clone();
        conf.setAuthentication(new AuthenticationDisabled());
        conf.setV5Authentication(null);
        conf.setTlsFactory(null);
        conf.setTlsPolicyMap(null);
        conf.setEnableTransaction(false);
        conf.setMemoryLimitBytes(0);
        return conf;
    }

    /** Closing ends here too. The base class leaves a pool that it was given open. */
    @Override
    public void shutdown() throws PulsarClientException {
        try (ConnectionPool unused = getCnxPool()) {
            super.shutdown();
        } catch (Exception e) {
            throw PulsarClientException.unwrap(e);
        }
    }
}
