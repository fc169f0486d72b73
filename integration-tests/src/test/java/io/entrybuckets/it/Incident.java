package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.testkit.Await;
import io.entrybuckets.testkit.Deployment;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.v5.Message;

/** A classic topic with text messages, for tests that choose each key, and what its handlers have been through. */
final class Incident implements AutoCloseable {
    /** Far shorter than a revoke deadline. */
    static final Duration SOON = Duration.ofSeconds(15);

    final Group group;

    /** By key, the numbers of the messages that have been handled, in that order. */
    final Map<String, List<Integer>> handled = new ConcurrentHashMap<>();

    private final Map<String, Integer> published = new HashMap<>();
    private final Producer<byte[]> producer;
    private final CountDownLatch over = new CountDownLatch(1);

    Incident(Deployment pulsar) throws Exception {
        String topic = pulsar.createClassicTopic(0);
        pulsar.enable(topic);
        group = new Group(pulsar, topic);
        producer = group.own(group.classicProducer()
                .batchingMaxMessages(500)
                .batchingMaxPublishDelay(1, TimeUnit.HOURS)
                .create());
    }

    static List<String> keys(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    /** Publishes the next message of each key, in that order. */
    void publish(List<String> keys) throws Exception {
        for (String key : keys) {
            int number = published.merge(key, 1, Integer::sum) - 1;
            producer.newMessage()
                    .key(key)
                    .value(Integer.toString(number).getBytes(UTF_8))
                    .sendAsync();
        }
        producer.flush();
    }

    KeyedConsumer.Builder<byte[]> consumer(String name) {
        return EntryBuckets.keyed(group.consumer().consumerName(name));
    }

    static String keyOf(Message<byte[]> message) {
        return message.key().orElseThrow();
    }

    void handle(Message<byte[]> message) {
        handled.computeIfAbsent(keyOf(message), key -> new CopyOnWriteArrayList<>())
                .add(Integer.parseInt(new String(message.value(), UTF_8)));
    }

    /** Returns when the test ends, and heeds no interrupt. */
    void hang() {
        Uninterruptibles.awaitUninterruptibly(over);
    }

    void endHangs() {
        over.countDown();
    }

    /** Waits until all messages of some keys have been handled, and checks that each was once, in order. */
    void awaitHandled(Collection<String> keys, Duration limit) throws Exception {
        Await.until(
                "the keys are handled",
                limit,
                () -> keys.stream()
                        .allMatch(key -> handled.getOrDefault(key, List.of()).size() >= published.get(key)));
        keys.forEach(key -> assertThat(handled.get(key))
                .as(key)
                .isEqualTo(IntStream.range(0, published.get(key)).boxed().toList()));
    }

    void awaitAllHandled() throws Exception {
        awaitHandled(published.keySet(), Group.PATIENCE);
        group.awaitNoBacklog();
    }

    @Override
    public void close() throws Exception {
        endHangs();
        group.close();
    }
}
