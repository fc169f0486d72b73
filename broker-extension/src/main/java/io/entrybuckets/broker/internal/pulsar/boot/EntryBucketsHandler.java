package io.entrybuckets.broker.internal.pulsar.boot;

import io.entrybuckets.broker.internal.pulsar.Plugin;
import io.entrybuckets.broker.internal.pulsar.catalog.Topics;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.proto.internal.Release;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.socket.SocketChannel;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.ServiceConfiguration;
import org.apache.pulsar.broker.protocol.ProtocolHandler;
import org.apache.pulsar.broker.service.BrokerService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The NAR's entry point. It opens no port: it installs the topic factory and the REST routes.
 *
 * <p>A broker takes requests just before it starts its protocol handlers, so this one enlists {@link EarlyInstaller},
 * which runs earlier. That class lives in another class loader, and knows this one only as a {@link Consumer}.
 */
public final class EntryBucketsHandler implements ProtocolHandler, Consumer<PulsarService> {

    private static final Logger LOG = LoggerFactory.getLogger(EntryBucketsHandler.class);

    private @Nullable Topics topics;
    private boolean installed;
    private boolean onlyInterceptor;

    @Override
    public void initialize(ServiceConfiguration conf) {
        // There is one directory for all interceptors, so ours cannot join those that the operator keeps elsewhere.
        Path ours = Path.of(conf.getProtocolHandlerDirectory()).toAbsolutePath().normalize();
        Path theirs =
                Path.of(conf.getBrokerInterceptorsDirectory()).toAbsolutePath().normalize();
        if (conf.getBrokerInterceptors().isEmpty() || ours.equals(theirs)) {
            Set<String> interceptors = new LinkedHashSet<>(conf.getBrokerInterceptors());
            interceptors.add(Plugin.NAME);
            onlyInterceptor = interceptors.size() == 1;
            conf.setBrokerInterceptors(interceptors);
            conf.setBrokerInterceptorsDirectory(conf.getProtocolHandlerDirectory());
        }
    }

    /** Installs the topic factory, once. A failure leaves the broker running as a stock one. */
    @Override
    public void accept(PulsarService pulsar) {
        if (!installed) {
            installed = true;
            contain("dispatch", () -> {
                SegmentTopicFactory.checkLinkage();
                SegmentTopicFactory.install(Plugin.load(pulsar, topics(pulsar)));
            });
        }
    }

    @Override
    public boolean accept(String protocol) {
        return Plugin.NAME.equals(protocol);
    }

    @Override
    public void start(BrokerService broker) {
        accept(broker.getPulsar());
        if (onlyInterceptor) {
            // Its work is done. Pulsar would call it several times for each entry of every topic, and swap class
            // loaders each time.
            broker.setInterceptor(null);
        }
        contain("REST routes", () -> WebServer.install(broker.getPulsar(), topics(broker.getPulsar())));
    }

    /** The routes need these even where dispatch could not be installed. */
    private Topics topics(PulsarService pulsar) {
        if (topics == null) {
            topics = BrokerVersion.RUNNING.topics(pulsar);
        }
        return topics;
    }

    private static void contain(String part, Runnable install) {
        try {
            install.run();
            LOG.info("entry-buckets has installed its {}", part);
        } catch (RuntimeException | LinkageError e) {
            LOG.error(
                    "entry-buckets cannot install its {}, and the broker goes on without: {}", part, e.getMessage(), e);
        }
    }

    @Override
    public String protocolName() {
        return Plugin.NAME;
    }

    @Override
    public String getProtocolDataToAdvertise() {
        return Release.CURRENT;
    }

    @Override
    public Map<InetSocketAddress, ChannelInitializer<SocketChannel>> newChannelInitializers() {
        return Map.of();
    }

    @Override
    public void close() {}
}
