package io.entrybuckets.client.internal.pulsar.options;

import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the application chose about one reader, checked.
 *
 * @param partition the only one to ask, if the application named one
 */
public record ReaderOptions<T>(
        TopicName topic,
        @Nullable Long partition,
        Schema<T> schema,
        String subscription,
        int timeoutMillis,
        @Nullable ConsumerEncryptionPolicy encryption) {}
