package io.entrybuckets.benchmarks.quorum;

import static io.entrybuckets.benchmarks.quorum.ThreeClusters.KEYS;
import static io.entrybuckets.benchmarks.quorum.ThreeClusters.LIMIT;
import static io.entrybuckets.benchmarks.quorum.ThreeClusters.MESSAGES_PER_ACK;
import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.pulsar.client.api.v5.Message;
import org.apache.pulsar.client.api.v5.StreamConsumer;
import org.apache.pulsar.client.api.v5.config.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.v5.schema.Schema;

/** The same backlog on three clusters: a quorum reader, and three stock consumers that merge nothing. */
final class EndToEnd {
    private static final double SHARE = 0.8;

    private record Cost(double messagesPerSecond, double cpuNanosPerMessage) {}

    private final Quorum<ClusterTopic> quorum;
    private final Checker written = new Checker(KEYS);
    private int subscriptions;
    private double faults;

    private EndToEnd(Map<String, ClusterTopic> topics) {
        // All must agree, so that the reader too reads every copy before its round ends.
        quorum = new Quorum<>(topics, topics.size());
    }

    static void measure(Run run, ThreeClusters clusters) throws Exception {
        EndToEnd backlog = new EndToEnd(clusters.createTopics());
        backlog.write(run.scaled(400_000, 50_000));
        backlog.compare(run, "Three clusters, beside reading them unmerged", run.scaled(1, 0));
    }

    private void compare(Run run, String title, int warmUps) throws Exception {
        long messages = written.published();
        faults = 0;
        List<Pair<Cost>> rounds = run.alternating(warmUps + run.scaled(3, 1), flavor -> {
            String subscription = "round-" + ++subscriptions;
            long cpuBefore = cpuNanos();
            long nanos = flavor == Flavor.OURS ? merged(subscription) : unmerged(subscription);
            return new Cost(messages * 1e9 / nanos, (double) (cpuNanos() - cpuBefore) / messages);
        });
        List<Pair<Cost>> measured = rounds.subList(warmUps, rounds.size());
        Pair<List<Double>> rates = Pair.sides(measured)
                .map(side -> side.stream().map(Cost::messagesPerSecond).toList());
        Pair<Double> rate = Pair.median(measured, Cost::messagesPerSecond);
        Scorecard card = run.scorecard();
        card.section(title);
        card.figure("messages per second from each", rate, Target.atLeastTimesStock(SHARE, rate));
        card.figure("  slowest round", rates.map(Collections::min));
        card.figure("  fastest round", rates.map(Collections::max));
        card.figure("client CPU, ns per message", Pair.median(measured, Cost::cpuNanosPerMessage));
        card.ourFigure("messages lost, repeated or out of order", faults, Target.zero());
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    private void write(int messages) {
        SplittableRandom random = new SplittableRandom(1);
        try (QuorumProducer<byte[]> producer =
                QuorumProducer.builder(Schema.bytes(), quorum, "writer").create()) {
            for (int i = 0; i < messages; i++) {
                ThreeClusters.send(producer, written, random.nextInt(KEYS));
            }
        }
    }

    private long merged(String subscription) throws Exception {
        Checker checker = written.expectingTheSame();
        Checker.Tally application = checker.consumer("reader");
        long startNanos = System.nanoTime();
        try (QuorumReader<byte[]> reader =
                QuorumReader.builder(Schema.bytes(), quorum, subscription).create()) {
            ThreeClusters.receive(reader, checker.published(), application::handle);
            long nanos = System.nanoTime() - startNanos;
            faults += ThreeClusters.faults(checker.verdict());
            return nanos;
        }
    }

    private long unmerged(String subscription) throws Exception {
        List<Callable<Long>> readers = new ArrayList<>();
        for (ClusterTopic topic : quorum.sources().values()) {
            readers.add(() -> readAlone(topic, subscription));
        }
        ExecutorService threads = Executors.newFixedThreadPool(readers.size());
        try {
            long startNanos = System.nanoTime();
            long nanos = 0;
            for (Future<Long> endNanos : threads.invokeAll(readers)) {
                nanos = Math.max(nanos, endNanos.get() - startNanos);
            }
            return nanos;
        } finally {
            threads.shutdown();
        }
    }

    /** Takes each message's value and key, checks no order, and returns when it had the last. */
    private long readAlone(ClusterTopic topic, String subscription) throws Exception {
        try (StreamConsumer<byte[]> consumer = topic.client()
                .newStreamConsumer(Schema.bytes())
                .topic(topic.topic())
                .subscriptionName(subscription)
                .subscriptionInitialPosition(SubscriptionInitialPosition.EARLIEST)
                .subscribe()) {
            for (long received = 1, messages = written.published(); received <= messages; received++) {
                Message<byte[]> message = requireNonNull(consumer.receive(LIMIT), "a message in time");
                if (message.value().length != ThreeClusters.MESSAGE_BYTES
                        || message.key().isEmpty()) {
                    throw new IllegalStateException("Nobody wrote " + message.id());
                }
                if (received % MESSAGES_PER_ACK == 0) {
                    consumer.acknowledgeCumulative(message.id());
                }
            }
            return System.nanoTime();
        }
    }
}
