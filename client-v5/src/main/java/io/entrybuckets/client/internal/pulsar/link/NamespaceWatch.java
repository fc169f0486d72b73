package io.entrybuckets.client.internal.pulsar.link;

import io.entrybuckets.client.internal.pulsar.options.ConsumerOptions;
import io.entrybuckets.proto.internal.wire.Identity;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.ClientCnx;
import org.apache.pulsar.client.impl.PulsarClientImpl;
import org.apache.pulsar.client.impl.ScalableTopicsWatcherSession;
import org.apache.pulsar.common.api.proto.ServerError;
import org.apache.pulsar.common.naming.TopicName;
import org.apache.pulsar.common.protocol.Commands;
import org.jspecify.annotations.Nullable;

/** Follows which of a namespace's topics are enabled and match some filters. Owned by the consumer's event loop. */
public final class NamespaceWatch {
    /** Called on the event loop. */
    public interface Listener {
        void onTopics(Set<TopicName> topics);

        /** The watch tries again by itself. */
        void onTrouble(PulsarClientException error);

        /** The watch tries again by itself. */
        void onNoScalableTopics();
    }

    private static final int RETRY_MILLIS = 500;

    /** Pulsar's watch misses what happens while its broker is cut off from the metadata store, and does not say so. */
    private static final int RELIST_SECONDS = 30;

    /** The stock client's watches share the connection, and count up from 1. */
    private static final AtomicLong WATCH_IDS = new AtomicLong();

    private final PulsarClientImpl client;
    private final ConsumerOptions.Namespace namespace;
    private final ScheduledExecutorService loop;
    private final Listener listener;
    private @Nullable Watch watch;
    private @Nullable ScheduledFuture<?> relisting;
    private boolean restarting;
    private boolean closed;

    public NamespaceWatch(
            PulsarClientImpl client,
            ConsumerOptions.Namespace namespace,
            ScheduledExecutorService loop,
            Listener listener) {
        this.client = client;
        this.namespace = namespace;
        this.loop = loop;
        this.listener = listener;
    }

    public void start() {
        if (!closed) {
            client.getAnyBrokerProxyConnection().whenCompleteAsync(this::watchOn, loop);
        }
    }

    /** Starts over in a moment, with the whole list. */
    public void restart() {
        endWatch();
        if (!restarting && !closed) {
            restarting = true;
            loop.schedule(this::start, RETRY_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    public void close() {
        closed = true;
        endWatch();
    }

    private void watchOn(ClientCnx cnx, @Nullable Throwable error) {
        restarting = false;
        if (error != null) {
            failed(error);
        } else if (!cnx.isSupportsScalableTopics()) {
            listener.onNoScalableTopics();
            restart();
        } else if (!closed) {
            Watch started = new Watch(cnx);
            watch = started;
            relisting = loop.schedule(this::restart, RELIST_SECONDS, TimeUnit.SECONDS);
            Map<String, String> filters = new HashMap<>(namespace.filters());
            filters.put(Identity.ENABLED_PROPERTY, "true");
            cnx.registerScalableTopicsWatcher(started.id, started);
            cnx.ctx()
                    .writeAndFlush(Commands.newWatchScalableTopics(started.id, namespace.name(), filters, null))
                    .addListener(write -> {
                        if (!write.isSuccess()) {
                            started.connectionClosed();
                        }
                    });
        }
    }

    private void failed(Throwable error) {
        listener.onTrouble(Errors.toV5(error));
        restart();
    }

    private void endWatch() {
        if (relisting != null) {
            relisting.cancel(false);
        }
        if (watch != null) {
            watch.cnx.removeScalableTopicsWatcher(watch.id);
            watch.cnx.ctx().writeAndFlush(Commands.newWatchScalableTopicsClose(watch.id));
            watch = null;
        }
    }

    private final class Watch implements ScalableTopicsWatcherSession {
        final long id = WATCH_IDS.decrementAndGet();
        final ClientCnx cnx;
        private final Set<String> topics = new HashSet<>();

        Watch(ClientCnx cnx) {
            this.cnx = cnx;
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

        @Override
        public void onError(ServerError error, String message) {
            ifCurrent(() -> failed(ClientCnx.getPulsarClientException(error, message)));
        }

        @Override
        public void connectionClosed() {
            ifCurrent(() -> failed(new IOException("the connection to the broker has closed")));
        }

        private void change(Runnable edit) {
            ifCurrent(() -> {
                edit.run();
                listener.onTopics(topics.stream().map(TopicName::get).collect(Collectors.toSet()));
            });
        }

        private void ifCurrent(Runnable event) {
            loop.execute(() -> {
                if (equals(watch)) {
                    event.run();
                }
            });
        }
    }
}
