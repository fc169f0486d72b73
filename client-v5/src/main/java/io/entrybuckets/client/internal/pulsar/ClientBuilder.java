package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.client.internal.pulsar.consumer.PulsarTransaction;
import io.entrybuckets.client.internal.pulsar.message.Receipt;
import io.opentelemetry.api.OpenTelemetry;
import java.lang.reflect.Method;
import java.time.Duration;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.auth.Authentication;
import org.apache.pulsar.client.api.v5.config.ConnectionPolicy;
import org.apache.pulsar.client.api.v5.config.MemorySize;
import org.apache.pulsar.client.api.v5.config.TransactionPolicy;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.tls.PulsarTlsFactory;
import org.apache.pulsar.tls.TlsPolicy;
import org.apache.pulsar.tls.TlsPurpose;

/** Pulsar's own builder, whose client is wrapped at the end. */
public final class ClientBuilder implements PulsarClientBuilder {
    private final PulsarClientBuilder stock = PulsarClient.builder();

    @Override
    public PulsarClient build() throws PulsarClientException {
        PulsarClient client = stock.build();
        try {
            Receipt.checkSupported();
            PulsarTransaction.checkSupported();
            Method accessor = client.getClass().getDeclaredMethod("v4Client");
            accessor.setAccessible(true);
            return new Client(client, (PulsarClientImpl) accessor.invoke(client));
        } catch (ReflectiveOperationException | ClassCastException | LinkageError e) {
            client.shutdown();
            throw new PulsarClientException(
                    "entry-buckets cannot work with this Pulsar client. Use the unshaded pulsar-client-v5 5.0", e);
        }
    }

    @Override
    public PulsarClientBuilder serviceUrl(String serviceUrl) {
        stock.serviceUrl(serviceUrl);
        return this;
    }

    @Override
    public PulsarClientBuilder authentication(Authentication authentication) {
        stock.authentication(authentication);
        return this;
    }

    @Override
    public PulsarClientBuilder authentication(String pluginClassName, String parameters) throws PulsarClientException {
        stock.authentication(pluginClassName, parameters);
        return this;
    }

    @Override
    public PulsarClientBuilder operationTimeout(Duration timeout) {
        stock.operationTimeout(timeout);
        return this;
    }

    @Override
    public PulsarClientBuilder connectionPolicy(ConnectionPolicy policy) {
        stock.connectionPolicy(policy);
        return this;
    }

    @Override
    public PulsarClientBuilder transactionPolicy(TransactionPolicy policy) {
        stock.transactionPolicy(policy);
        return this;
    }

    @Override
    public PulsarClientBuilder tlsPolicy(TlsPolicy policy) {
        stock.tlsPolicy(policy);
        return this;
    }

    @Override
    public PulsarClientBuilder tlsPolicy(TlsPurpose purpose, TlsPolicy policy) {
        stock.tlsPolicy(purpose, policy);
        return this;
    }

    @Override
    public PulsarClientBuilder tlsFactory(PulsarTlsFactory factory) {
        stock.tlsFactory(factory);
        return this;
    }

    @Override
    public PulsarClientBuilder openTelemetry(OpenTelemetry openTelemetry) {
        stock.openTelemetry(openTelemetry);
        return this;
    }

    @Override
    public PulsarClientBuilder memoryLimit(MemorySize size) {
        stock.memoryLimit(size);
        return this;
    }

    @Override
    public PulsarClientBuilder listenerName(String name) {
        stock.listenerName(name);
        return this;
    }

    @Override
    public PulsarClientBuilder description(String description) {
        stock.description(description);
        return this;
    }
}
