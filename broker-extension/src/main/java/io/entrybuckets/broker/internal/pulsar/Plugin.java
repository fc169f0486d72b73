package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.Settings;
import io.entrybuckets.broker.internal.WindowBudget;
import io.entrybuckets.broker.internal.reads.IndexBudget;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pulsar.broker.PulsarService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What all topics of one broker share.
 *
 * @param settingsFault why the settings are unusable, if they are; members are then refused, and nothing else changes
 */
record Plugin(
        PulsarService pulsar,
        Settings settings,
        @Nullable String settingsFault,
        WindowBudget windowBudget,
        IndexBudget indexBudget,
        AtomicLong unsentAnswerBytes,
        MetadataBarrier barrier,
        Topics topics,
        MetadataWatch metadata) {
    private static final Logger LOG = LoggerFactory.getLogger(Plugin.class);

    static Plugin load(PulsarService pulsar) {
        Topics topics = new Topics(pulsar);
        MetadataWatch metadata = new MetadataWatch(topics::onNodeCreated);
        metadata.start(pulsar);
        try {
            Settings settings = new Settings(pulsar.getConfiguration().getProperties());
            return new Plugin(pulsar, settings, null, topics, metadata);
        } catch (IllegalArgumentException e) {
            String fault = e.getMessage() + ". Correct it in the broker's configuration and restart the broker";
            LOG.error("entry-buckets will refuse all its consumers: {}", fault);
            Settings defaults = new Settings(new Properties());
            return new Plugin(pulsar, defaults, fault, topics, metadata);
        }
    }

    private Plugin(
            PulsarService pulsar,
            Settings settings,
            @Nullable String settingsFault,
            Topics topics,
            MetadataWatch metadata) {
        this(
                pulsar,
                settings,
                settingsFault,
                new WindowBudget(settings),
                new IndexBudget((long) settings.get(Settings.Key.KEY_INDEX_MEGABYTES) << 20),
                new AtomicLong(),
                new MetadataBarrier(pulsar),
                topics,
                metadata);
    }
}
