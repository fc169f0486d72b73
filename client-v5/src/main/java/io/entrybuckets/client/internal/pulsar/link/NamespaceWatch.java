package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.wire.Identity;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.ClientCnx;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.ScalableTopicsWatcherSession;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.protocol.Commands;

/** Follows which of a namespace's topics are enabled and match some filters. Owned by the consumer's event loop. */
public final class NamespaceWatch extends Watch {
    /** Called on the event loop. */
    public interface Listener {
        void onTopics(Set<TopicName> topics);

        /** The watch tries again by itself. */
        void onTrouble(PulsarClientException error);

        /** The watch tries again by itself. */
        void onNoScalableTopics();
    }

    /** Pulsar's watch misses what happens while its broker is cut off from the metadata store, and does not say so. */
    private static final int RELIST_SECONDS = 30;

    private final PulsarClientImpl client;
    private final ConsumerOptions.Namespace namespace;
    private final Listener listener;

    public NamespaceWatch(
            PulsarClientImpl client,
            ConsumerOptions.Namespace namespace,
            ScheduledExecutorService loop,
            Listener listener) {
        super(loop);
        this.client = client;
        this.namespace = namespace;
        this.listener = listener;
    }

    @Override
    CompletableFuture<ClientCnx> connect() {
        return client.getAnyBrokerProxyConnection();
    }

    @Override
    void watchOn(ClientCnx cnx) {
        if (cnx.isSupportsScalableTopics()) {
            Map<String, String> filters = new HashMap<>(namespace.filters());
            filters.put(Identity.ENABLED_PROPERTY, "true");
            Listing session = new Listing(cnx);
            cnx.registerScalableTopicsWatcher(session.id, session);
            session.begin(Commands.newWatchScalableTopics(session.id, namespace.name(), filters, null));
        } else {
            listener.onNoScalableTopics();
            restart();
        }
    }

    @Override
    void onFailed(Throwable error) {
        listener.onTrouble(Errors.toV5(error));
        restart();
    }

    private final class Listing extends Session implements ScalableTopicsWatcherSession {
        private final Set<String> topics = new HashSet<>();
        private final ScheduledFuture<?> relisting = loop.schedule(() -> restart(), RELIST_SECONDS, TimeUnit.SECONDS);

        Listing(ClientCnx cnx) {
            super(cnx);
        }

        @Override
        public void onSnapshot(List<String> all) {
            List<String> copy = List.copyOf(all);
            change(() -> {
                topics.clear();
                topics.addAll(copy);
            });
        }

        @Override
        public void onDiff(List<String> added, List<String> removed) {
            List<String> in = List.copyOf(added);
            List<String> out = List.copyOf(removed);
            change(() -> {
                out.forEach(topics::remove);
                topics.addAll(in);
            });
        }

        private void change(Runnable edit) {
            ifCurrent(() -> {
                answered();
                edit.run();
                listener.onTopics(topics.stream().map(TopicName::get).collect(Collectors.toSet()));
            });
        }

        @Override
        void end() {
            relisting.cancel(false);
            cnx.removeScalableTopicsWatcher(id);
            cnx.ctx().writeAndFlush(Commands.newWatchScalableTopicsClose(id));
        }
    }
}
