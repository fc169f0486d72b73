package io.entrybuckets.benchmarks.get;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.TopicReader;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.config.BatchingPolicy;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/** An enabled topic of 100-byte values, whose keys are numbers. */
final class Table implements AutoCloseable {
    static final byte[] VALUE = new byte[100];

    private static final int MAX_IN_FLIGHT = 20_000;

    final String topic;
    final TopicReader<byte[]> reader;

    private final PulsarClient client;

    Table(Standalone pulsar, String topic) throws Exception {
        this.topic = topic;
        pulsar.enableWithKeyIndex(topic);
        client = EntryBuckets.builder().serviceUrl(pulsar.serviceUrl()).build();
        reader = EntryBuckets.reader(client, Schema.bytes())
                .topic(topic)
                .timeout(Duration.ofMinutes(1))
                .create();
    }

    static String key(int number) {
        return "key-" + number;
    }

    /** With a {@code batch} of 1, every message is an entry. */
    Producer<byte[]> producer(int batch) throws Exception {
        return Publisher.producer(client, topic)
                .batchingPolicy(
                        batch == 1
                                ? BatchingPolicy.ofDisabled()
                                : BatchingPolicy.builder().maxMessages(batch).build())
                .create();
    }

    /** Writes each key once, and returns when the last can be read, so that an index has no work left. */
    void fill(int keys, int batch) throws Exception {
        Semaphore room = new Semaphore(MAX_IN_FLIGHT);
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        try (Producer<byte[]> producer = producer(batch)) {
            for (int key = 0; key < keys; key++) {
                room.acquire();
                producer.async().newMessage().key(key(key)).value(VALUE).send().whenComplete((id, error) -> {
                    failure.compareAndSet(null, error);
                    room.release();
                });
            }
            room.acquire(MAX_IN_FLIGHT);
        }
        if (failure.get() != null) {
            throw new IOException("A write has failed", failure.get());
        }
        get(keys - 1, Consistency.eventual());
    }

    void get(int number, Consistency level) throws Exception {
        if (!reader.get(key(number), level).message().flatMap(Message::key).equals(Optional.of(key(number)))) {
            throw new IllegalStateException(key(number) + " was written to " + topic + ", and not found");
        }
    }

    @Override
    public void close() throws IOException {
        client.close();
    }
}
