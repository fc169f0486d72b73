package io.entrybuckets.benchmarks.bystander;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Reading;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Rounds;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Shape;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Publisher;
import io.entrybuckets.testkit.Standalone;
import java.util.List;
import org.apache.pulsar.client.api.v5.PulsarClient;

/** The same stock clients on a topic that is not enabled, on a broker with the NAR ("ours") and on one without. */
public final class Bystander implements Benchmark {

    private static final int KEYS = 10_000;
    private static final double TOLERANCE = 0.03;

    /** A producer and a consumer on one broker. */
    private static final class Side implements AutoCloseable {
        final Checker checker = new Checker(KEYS);
        final Closer closer = new Closer();
        final Standalone pulsar;
        final Publisher publisher;

        Side(Standalone pulsar, Shape.Packing packing) throws Exception {
            this.pulsar = pulsar;
            String topic = pulsar.createTopic(1, 4);
            PulsarClient client = closer.add(Flavor.STOCK.connect(pulsar));
            closer.add(new Member("consumer", Flavor.STOCK.connect(pulsar), checker.consumer("consumer")))
                    .join(topic, "bystander", AckPolicy.everyMessages(1_000));
            publisher = closer.add(new Publisher(
                    packing.configure(Publisher.producer(client, topic)).create(), checker));
        }

        Round round(int messages) throws Exception {
            Reading start = Reading.now(pulsar, List.of(checker));
            publisher.publish(messages);
            checker.awaitComplete();
            return Reading.now(pulsar, List.of(checker)).since(start, List.of(checker));
        }

        @Override
        public void close() throws Exception {
            closer.close();
        }
    }

    @Override
    public List<String> parts() {
        return List.of("batches", "singles");
    }

    @Override
    public void measure(Run run) throws Exception {
        try (Standalone without = Run.setup().withNar(false).start()) {
            if (run.includes("batches")) {
                compare(run, without, Shape.Packing.BATCHES, run.scaled(200_000, 20_000), "batches");
            }
            if (run.includes("singles")) {
                compare(run, without, Shape.Packing.BATCHES_OF_ONE, run.scaled(20_000, 2_000), "batches of one");
            }
        }
    }

    /** Many short rounds, because the target is far smaller than what one round swings by. */
    private static void compare(Run run, Standalone without, Shape.Packing packing, int messages, String what)
            throws Exception {
        try (Side ours = new Side(run.pulsar(), packing);
                Side stock = new Side(without, packing)) {
            int warmUps = run.scaled(30, 0);
            Rounds rounds = new Rounds(
                    new Pair<>(ours, stock).alternating(warmUps + run.scaled(41, 1), side -> side.round(messages)),
                    warmUps);
            Scorecard card = run.scorecard();
            card.section("not enabled, " + what);
            Pair<Double> rate = rounds.median(Round::messagesPerSecond);
            card.figure("messages per second", rate, Target.atLeastTimesStock(1 - TOLERANCE, rate));
            card.spread(rounds.measured(), Round::messagesPerSecond);
            card.figure("broker CPU, ns per message", rounds.mean(Round::brokerNanosPerMessage));
            card.order(new Pair<>(ours, stock).map(side -> List.of(side.checker.verdict())));
        }
    }
}
