package io.entrybuckets.broker.internal.pulsar.boot;

import io.entrybuckets.broker.internal.pulsar.Plugin;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.util.function.Consumer;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.intercept.BrokerInterceptor;
import org.apache.pulsar.broker.service.ServerCnx;
import org.apache.pulsar.common.api.proto.BaseCommand;

/** An interceptor only because those are initialized before the broker opens its ports. It intercepts nothing. */
public final class EarlyInstaller implements BrokerInterceptor {
    @Override
    @SuppressWarnings("unchecked") // The handler's class is another one in this class loader.
    public void initialize(PulsarService pulsar) {
        if (pulsar.getProtocolHandlers().protocol(Plugin.NAME) instanceof Consumer<?> handler) {
            ((Consumer<PulsarService>) handler).accept(pulsar);
        }
    }

    @Override
    public void onPulsarCommand(BaseCommand command, ServerCnx cnx) {}

    @Override
    public void onConnectionClosed(ServerCnx cnx) {}

    @Override
    public void onWebserviceRequest(ServletRequest request) {}

    @Override
    public void onWebserviceResponse(ServletRequest request, ServletResponse response) {}

    /** Pulsar 4 calls this form, and the next. */
    public void onWebserviceRequest(javax.servlet.ServletRequest request) {}

    public void onWebserviceResponse(javax.servlet.ServletRequest request, javax.servlet.ServletResponse response) {}

    @Override
    public void close() {}
}
