package io.entrybuckets.benchmarks.quorum;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Standalone;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.pulsar.client.api.v5.schema.Schema;

/** Steady traffic through three clusters of which two must agree, and then one of them is killed. */
final class KillOne {
    private static final int MESSAGES_PER_SECOND = 2_000;
    private static final int SECONDS_EACH_SIDE = 3;
    private static final double LONGEST_PAUSE_MILLIS = 100;

    private KillOne() {}

    static void measure(Run run, ThreeClusters clusters) throws Exception {
        int side = SECONDS_EACH_SIDE * MESSAGES_PER_SECOND;
        int killAt = run.scaled(5, 1) * MESSAGES_PER_SECOND + side;
        Quorum<ClusterTopic> quorum = new Quorum<>(clusters.createTopics(), 2);
        Checker checker = new Checker(ThreeClusters.KEYS);
        Checker.Tally application = checker.consumer("reader");
        List<Long> arrivalNanos = new ArrayList<>(killAt + side);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (QuorumProducer<byte[]> producer =
                        QuorumProducer.builder(Schema.bytes(), quorum, "writer").create();
                QuorumReader<byte[]> reader =
                        QuorumReader.builder(Schema.bytes(), quorum, "reader").create()) {
            threads.execute(() -> sendSteadily(producer, checker, killAt + side));
            List<Future<?>> kills = new ArrayList<>();
            ThreeClusters.receive(reader, killAt + side, message -> {
                application.handle(message);
                arrivalNanos.add(System.nanoTime());
                if (arrivalNanos.size() == killAt) {
                    kills.add(threads.submit(() -> kill(clusters)));
                }
            });
            kills.get(0).get();
        } finally {
            threads.shutdown();
        }
        Scorecard card = run.scorecard();
        card.section("One of three clusters is killed");
        card.ourFigure(
                "longest pause, ms",
                longestPauseMillis(arrivalNanos.subList(killAt - 1, killAt + side)),
                Target.atMost(LONGEST_PAUSE_MILLIS, ""));
        card.note("    in the %d s before the kill: %.0f ms"
                .formatted(SECONDS_EACH_SIDE, longestPauseMillis(arrivalNanos.subList(killAt - side, killAt))));
        card.ourFigure(
                "messages lost, repeated or out of order", ThreeClusters.faults(checker.verdict()), Target.zero());
    }

    private static Standalone kill(ThreeClusters clusters) throws Exception {
        Standalone victim = requireNonNull(clusters.brokers().get("b"));
        victim.broker().kill();
        return victim;
    }

    private static void sendSteadily(QuorumProducer<byte[]> producer, Checker checker, int messages) {
        SplittableRandom random = new SplittableRandom(1);
        long startNanos = System.nanoTime();
        for (int sent = 0; sent < messages; sent++) {
            LockSupport.parkNanos(startNanos + sent * 1_000_000_000L / MESSAGES_PER_SECOND - System.nanoTime());
            ThreeClusters.send(producer, checker, random.nextInt(ThreeClusters.KEYS));
        }
    }

    private static double longestPauseMillis(List<Long> nanos) {
        return IntStream.range(1, nanos.size())
                        .mapToLong(i -> nanos.get(i) - nanos.get(i - 1))
                        .max()
                        .orElseThrow()
                / 1e6;
    }
}
