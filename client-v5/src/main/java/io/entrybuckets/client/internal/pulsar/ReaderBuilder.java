package io.entrybuckets.client.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.client.TopicReader;
import io.entrybuckets.client.internal.pulsar.message.Decryption;
import io.entrybuckets.client.internal.pulsar.options.ReaderOptions;
import io.entrybuckets.client.internal.pulsar.options.TopicOption;
import io.entrybuckets.proto.internal.reads.LogRequest;
import java.time.Duration;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.apache.pulsar.client.impl.v5.V5Interop;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.naming.TopicName;
import org.jspecify.annotations.Nullable;

/** Collects a reader's options. */
public final class ReaderBuilder<T> implements TopicReader.Builder<T> {
    private static final Duration MAX_TIMEOUT = Duration.ofMillis(LogRequest.MAX_WAIT_MILLIS);

    private final Client client;
    private final Schema<T> schema;
    private String topic = "";
    private String subscription = "entry-buckets-reader";
    private Duration timeout = Duration.ofSeconds(10);
    private @Nullable ConsumerEncryptionPolicy encryption;

    public ReaderBuilder(PulsarClient client, Schema<T> schema) {
        if (!(client instanceof Client ours)) {
            throw new IllegalArgumentException("This is a stock client. Build it with EntryBuckets.builder()");
        }
        this.client = ours;
        this.schema = requireNonNull(schema, "schema");
    }

    @Override
    public TopicReader.Builder<T> topic(String name) {
        topic = requireNonNull(name, "name");
        return this;
    }

    @Override
    public TopicReader.Builder<T> timeout(Duration value) {
        if (value.compareTo(MAX_TIMEOUT) > 0 || value.isNegative() || value.toMillis() < 1) {
            throw new IllegalArgumentException("A read's timeout must be from 1 ms to 5 minutes, but is " + value);
        }
        timeout = value;
        return this;
    }

    @Override
    public TopicReader.Builder<T> encryptionPolicy(ConsumerEncryptionPolicy policy) {
        Decryption.checkSupported(policy);
        encryption = policy;
        return this;
    }

    @Override
    public TopicReader.Builder<T> authorizedAs(String subscriptionName) {
        if (subscriptionName.isBlank()) {
            throw new IllegalArgumentException("The subscription name must not be blank");
        }
        subscription = subscriptionName;
        return this;
    }

    @Override
    public TopicReader<T> create() throws PulsarClientException {
        ReaderOptions<T> options;
        try {
            if (topic.isBlank()) {
                throw new IllegalArgumentException("A topic is required: call topic(name)");
            }
            TopicName name = TopicOption.parse(topic);
            boolean partition = name.getDomain() == TopicDomain.persistent && name.isPartitioned();
            options = new ReaderOptions<>(
                    TopicOption.consumable(partition ? TopicName.get(name.getPartitionedTopicName()) : name),
                    partition ? Long.valueOf(name.getPartitionIndex()) : null,
                    V5Interop.toV4Schema(schema),
                    subscription,
                    (int) timeout.toMillis(),
                    encryption);
        } catch (IllegalArgumentException e) {
            throw new PulsarClientException.InvalidConfigurationException(e.getMessage());
        }
        return client.newReader(options);
    }
}
