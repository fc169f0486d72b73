package io.entrybuckets.broker.internal.pulsar;

import java.io.IOException;
import java.lang.reflect.Method;
import org.apache.bookkeeper.mledger.ManagedLedger;
import org.apache.pulsar.broker.service.BrokerService;
import org.apache.pulsar.broker.service.Topic;
import org.apache.pulsar.broker.service.TopicFactory;
import org.apache.pulsar.broker.service.persistent.PersistentTopic;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes segments of scalable topics from our subclass, since any of them may be enabled later. */
final class SegmentTopicFactory implements TopicFactory {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentTopicFactory.class);

    private final Plugin plugin;
    private final @Nullable TopicFactory operators;

    private SegmentTopicFactory(Plugin plugin, @Nullable TopicFactory operators) {
        this.plugin = plugin;
        this.operators = operators;
    }

    static void install(BrokerService broker, Plugin plugin) {
        try {
            Method setter = BrokerService.class.getDeclaredMethod("setTopicFactory", TopicFactory.class);
            setter.setAccessible(true);
            setter.invoke(broker, new SegmentTopicFactory(plugin, broker.getTopicFactory()));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                    "this broker has no BrokerService.setTopicFactory. Use a NAR built for its Pulsar version", e);
        }
        // Only where the early installer could not run. Their clients reconnect, and find our subclass.
        broker.getTopics().forEach((name, loading) -> {
            if (isSegment(name)) {
                loading.thenAccept(topic -> topic.filter(loaded -> !(loaded instanceof SegmentTopic))
                        .ifPresent(early -> early.close(false)));
            }
        });
    }

    @Override
    public <T extends Topic> @Nullable T create(
            String name, ManagedLedger ledger, BrokerService broker, Class<T> type) {
        T theirs = operators == null ? null : operators.create(name, ledger, broker, type);
        if (type != PersistentTopic.class || !isSegment(name)) {
            return theirs;
        }
        if (theirs != null) {
            LOG.warn(
                    "[{}] The broker's own topicFactoryClassName made this segment, so entry-buckets cannot serve it",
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

    private static boolean isSegment(String name) {
        return name.startsWith("segment://");
    }
}
