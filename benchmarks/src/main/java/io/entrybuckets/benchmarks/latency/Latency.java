package io.entrybuckets.benchmarks.latency;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Group;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Payload;
import io.entrybuckets.testkit.Publisher;
import java.time.Duration;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.apache.pulsar.client.api.v5.PulsarClient;

/** Steady traffic to a group of four that keeps up, and the time that a message takes from send to handler. */
public final class Latency implements Benchmark {

    private static final int MESSAGES_PER_SECOND = 5_000;
    private static final int KEYS = 1_000;
    private static final int MEMBERS = 4;

    /** One side's topic, producer and group. It lasts through all rounds, and is idle in those of the other side. */
    private static final class Side implements AutoCloseable {
        final Checker checker = new Checker(KEYS);
        final Recorder delayMicros = new Recorder(3);
        final Closer closer = new Closer();
        final Publisher publisher;

        Side(Run run, Flavor flavor) throws Exception {
            String topic = run.pulsar().createTopic(1, MEMBERS);
            run.enable(topic);
            PulsarClient client = closer.add(Flavor.STOCK.connect(run.pulsar()));
            publisher = closer.add(Publisher.to(client, topic, checker));
            Group group = closer.add(new Group(run, flavor, topic, checker));
            for (int i = 0; i < MEMBERS; i++) {
                group.join(
                        AckPolicy.EACH,
                        message -> delayMicros.recordValue(Math.max(0, Payload.nowMicros() - message.sentMicros())));
            }
            group.settle(publisher, KEYS);
        }

        Histogram round(Duration length) throws Exception {
            delayMicros.reset();
            publisher.start(MESSAGES_PER_SECOND);
            Thread.sleep(length.toMillis());
            publisher.stop();
            checker.awaitComplete();
            return delayMicros.getIntervalHistogram();
        }

        @Override
        public void close() throws Exception {
            closer.close();
        }
    }

    @Override
    public List<String> parts() {
        return List.of("all");
    }

    @Override
    public void measure(Run run) throws Exception {
        Duration length = Duration.ofSeconds(run.scaled(4, 1));
        try (Closer closer = new Closer()) {
            Pair<Side> sides = run.once(flavor -> closer.add(new Side(run, flavor)));
            sides.alternating(run.scaled(7, 0), side -> side.round(length));
            List<Pair<Histogram>> rounds = sides.alternating(run.scaled(9, 1), side -> side.round(length));
            Scorecard card = run.scorecard();
            card.section("4 consumers at %,d messages a second".formatted(MESSAGES_PER_SECOND));
            for (int percentile : List.of(50, 99)) {
                ToDoubleFunction<Histogram> delay = round -> (double) round.getValueAtPercentile(percentile);
                Pair<Double> median = Pair.median(rounds, delay);
                card.figure("p" + percentile + " delay, microseconds", median, Target.atMostTimesStock(1, median));
                card.spread(rounds, delay);
            }
            card.order(sides.map(side -> List.of(side.checker.verdict())));
        }
    }
}
