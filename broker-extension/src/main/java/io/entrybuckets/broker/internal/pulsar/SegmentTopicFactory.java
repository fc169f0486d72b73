package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.rest.Routes;
import io.entrybuckets.proto.internal.wire.Namespaces;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.SortedSet;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.commons.lang3.StringUtils;
import org.apache.pulsar.PulsarVersion;
import org.apache.pulsar.broker.PulsarService;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.broker.service.TopicFactory;
import org.apache.pulsar.broker.service.nonpersistent.NonPersistentTopic;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes segments and classic topics from our subclass, since any of them may be enabled later. */
final class SegmentTopicFactory implements TopicFactory {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentTopicFactory.class);

    private static final int MAX_MISSING_CHARS = 500;

    private final Plugin plugin;
    private final @Nullable TopicFactory operators;

    private SegmentTopicFactory(Plugin plugin, @Nullable TopicFactory operators) {
        this.plugin = plugin;
        this.operators = operators;
    }

    /** Installs nothing on a broker that lacks something that we use, and throws what that is. */
    static void install(PulsarService pulsar) {
        SortedSet<String> missing = Linkage.missingFor(
                List.of(SegmentTopicFactory.class, Routes.class, BrokerVersion.RUNNING.getClass()),
                List.of(Pulsar4.class, Pulsar5.class, EntryBucketsHandler.class));
        if (!missing.isEmpty()) {
            throw unsupported(StringUtils.abbreviate(String.join(", ", missing), MAX_MISSING_CHARS), null);
        }
        install(pulsar.getBrokerService(), Plugin.load(pulsar));
        pulsar.addPrometheusRawMetricsProvider(new MetricsProvider(pulsar));
    }

    private static IllegalStateException unsupported(String missing, @Nullable Exception cause) {
        return new IllegalStateException(
                "Pulsar " + PulsarVersion.getVersion() + " lacks " + missing
                        + ", so run Pulsar 4.2 or 5.0, or install a NAR that is built for this version",
                cause);
    }

    private static void install(BrokerService broker, Plugin plugin) {
        try {
            Method setter = BrokerService.class.getDeclaredMethod("setTopicFactory", TopicFactory.class);
            setter.setAccessible(true);
            setter.invoke(broker, new SegmentTopicFactory(plugin, broker.getTopicFactory()));
        } catch (ReflectiveOperationException e) {
            throw unsupported("BrokerService.setTopicFactory", e);
        }
        // Only where the early installer could not run. Their clients reconnect, and find our subclass.
        broker.getTopics()
                .forEach((name, loading) -> loading.thenAccept(topic -> topic.filter(
                                loaded -> loaded.getClass() == PersistentTopic.class && !broker.isSystemTopic(name))
                        .ifPresent(early -> early.close(false))));
    }

    @Override
    public <T extends Topic> @Nullable T create(
            String name, ManagedLedger ledger, BrokerService broker, Class<T> type) {
        if (type == NonPersistentTopic.class && Namespaces.isProbe(TopicName.get(name))) {
            return type.cast(new NamespaceProbe(name, broker, plugin.topics()));
        }
        T theirs = operators == null ? null : operators.create(name, ledger, broker, type);
        if (type != PersistentTopic.class) {
            return theirs;
        }
        if (theirs != null) {
            LOG.warn(
                    "[{}] The broker's own topicFactoryClassName made this topic, so entry-buckets cannot serve it",
                    name);
            return theirs;
        }
        return type.cast(new SegmentTopic(name, ledger, broker, plugin));
    }

    @Override
    public void close() throws IOException {
        if (operators != null) {
            operators.close();
        }
    }
}
