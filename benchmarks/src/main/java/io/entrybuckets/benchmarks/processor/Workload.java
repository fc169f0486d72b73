package io.entrybuckets.benchmarks.processor;

import io.entrybuckets.benchmarks.frame.Closer;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Handler;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import io.entrybuckets.testkit.Worker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.common.policies.data.ScalableSubscriptionType;

/** A backlog on keys in turn, written once. Each round reads it on a new subscription. */
final class Workload {
    static final int KEYS = 1_000;
    static final int CONCURRENCY = 64;

    private static final int FAILING_KEY = 0;
    private static final Duration LIMIT = Duration.ofMinutes(2);

    record Result(double seconds, double messagesPerSecond, Verdict verdict) {}

    private final Standalone pulsar;
    private final String topic;
    private final Checker written = new Checker(KEYS);
    private int rounds;

    private Workload(Standalone pulsar) throws Exception {
        this.pulsar = pulsar;
        topic = pulsar.createEnabledTopic(1, 4);
    }

    static Workload write(Run run, int messages) throws Exception {
        Workload workload = new Workload(run.pulsar());
        // It never reads, so that Pulsar keeps the log between rounds.
        run.pulsar().topics().createSubscription(workload.topic, "keeper", ScalableSubscriptionType.STREAM);
        try (PulsarClient client = Flavor.STOCK.connect(run.pulsar());
                Publisher publisher = Publisher.to(client, workload.topic, workload.written)) {
            publisher.publish(messages);
        }
        return workload;
    }

    /** The clock runs from the start of the first handler to the end of the last. */
    Result run(Flavor flavor, Handler work, boolean oneKeyFails) throws Exception {
        Checker checker = written.expectingTheSame();
        Checker.Tally tally = checker.consumer("consumer");
        CompletableFuture<Long> startNanos = new CompletableFuture<>();
        Handler handler = message -> {
            if (!startNanos.isDone()) {
                startNanos.complete(System.nanoTime());
            }
            work.handle(message);
            if (oneKeyFails && message.key() == FAILING_KEY) {
                throw new IllegalStateException("This key always fails");
            }
            tally.handle(message);
        };
        long expected = checker.published() - (oneKeyFails ? checker.published() / KEYS : 0);
        try (Closer closer = new Closer()) {
            var builder = Worker.consumer(closer.add(flavor.connect(pulsar)), topic, "round-" + ++rounds);
            if (flavor == Flavor.OURS) {
                closer.add(EntryBuckets.keyed(builder)
                        .process(CONCURRENCY, message -> handler.handle(Payload.decode(message.value()))));
            } else {
                closer.add(Worker.paused(builder.subscribe(), handler)
                        .ackPolicy(AckPolicy.everyMessages(1_000))
                        .resume());
            }
            checker.awaitFirstDeliveries(expected, LIMIT);
            double seconds = (System.nanoTime() - startNanos.join()) / 1e9;
            return new Result(seconds, expected / seconds, checker.verdict());
        }
    }
}
