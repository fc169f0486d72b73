package io.entrybuckets.benchmarks.quorum;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** The run's broker and two more, each a cluster of its own, with a client for each. */
record ThreeClusters(Map<String, Standalone> brokers, Map<String, PulsarClient> clients) {
    static final int KEYS = 10_000;
    static final int MESSAGE_BYTES = 100;
    static final int MESSAGES_PER_ACK = 1_000;
    static final Duration LIMIT = Duration.ofSeconds(60);

    /** A subscription that never reads, so that Pulsar keeps the log between rounds. */
    private static final String KEEPER = "keeper";

    private static final int BUCKETS = 4;

    static ThreeClusters start(Run run, Closer closer) throws Exception {
        Map<String, Standalone> brokers = new TreeMap<>(Map.of("a", run.pulsar()));
        for (String name : List.of("b", "c")) {
            brokers.put(name, closer.add(Run.setup().withNar(false).start()));
        }
        Map<String, PulsarClient> clients = new TreeMap<>();
        for (Map.Entry<String, Standalone> broker : brokers.entrySet()) {
            PulsarClient client = Flavor.STOCK.connect(broker.getValue());
            closer.<AutoCloseable>add(client::shutdown);
            clients.put(broker.getKey(), client);
        }
        return new ThreeClusters(brokers, clients);
    }

    /** A new topic on each, with 1, 2 and 4 segments. */
    Map<String, ClusterTopic> createTopics() throws Exception {
        Map<String, ClusterTopic> topics = new TreeMap<>();
        for (Map.Entry<String, Standalone> broker : brokers.entrySet()) {
            int segments = 1 << topics.size();
            String topic = broker.getValue().createTopic(segments, BUCKETS / segments);
            broker.getValue().topics().createSubscription(topic, KEEPER, ScalableSubscriptionType.STREAM);
            topics.put(broker.getKey(), new ClusterTopic(requireNonNull(clients.get(broker.getKey())), topic));
        }
        return topics;
    }

    static CompletableFuture<?> send(QuorumProducer<byte[]> producer, Checker checker, int key) {
        byte[] value = new Payload(key, checker.publish(key), Payload.nowMicros()).encode(MESSAGE_BYTES);
        return producer.newMessage().key(Payload.keyName(key)).value(value).send();
    }

    /** Receives so many messages, and gives each to a handler. */
    static void receive(QuorumReader<byte[]> reader, long messages, Consumer<Payload> handler) throws Exception {
        for (long received = 0; received < messages; ) {
            QuorumEvent<byte[]> event = reader.receive(LIMIT);
            if (event instanceof QuorumMessage<byte[]> message) {
                handler.accept(Payload.decode(message.value()));
                if (++received % MESSAGES_PER_ACK == 0) {
                    reader.acknowledge();
                }
            } else if (event == null || event instanceof QuorumEvent.Stall) {
                throw new IllegalStateException("The reader stopped after " + received + " messages: " + event);
            }
        }
    }

    /** Counts what a verdict has against it. */
    static double faults(Verdict verdict) {
        return (double) (verdict.missing() + verdict.repeats() + verdict.reorderings());
    }
}
