package io.entrybuckets.client.internal.pulsar;

import com.google.common.reflect.AbstractInvocationHandler;
import com.google.common.reflect.Reflection;
import io.entrybuckets.client.internal.pulsar.consumer.PulsarTransaction;
import io.entrybuckets.client.internal.pulsar.message.FoundMessage;
import io.entrybuckets.client.internal.pulsar.message.Receipt;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientBuilder;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.jspecify.annotations.Nullable;

/** Pulsar's own builder, whose client is wrapped at the end. As a proxy it has the options of a later release too. */
public final class ClientBuilder extends AbstractInvocationHandler {
    private final PulsarClientBuilder stock = PulsarClient.builder();

    private ClientBuilder() {}

    public static PulsarClientBuilder create() {
        return Reflection.newProxy(PulsarClientBuilder.class, new ClientBuilder());
    }

    @Override
    protected @Nullable Object handleInvocation(Object proxy, Method method, @Nullable Object[] arguments)
            throws Throwable {
        try {
            Object result = method.invoke(stock, arguments);
            if (result instanceof PulsarClient client) {
                return wrap(client);
            }
            return result instanceof PulsarClientBuilder ? proxy : result;
        } catch (InvocationTargetException refused) {
            throw refused.getTargetException();
        }
    }

    private static PulsarClient wrap(PulsarClient client) throws PulsarClientException {
        try {
            Receipt.checkSupported();
            FoundMessage.checkSupported();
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
}
