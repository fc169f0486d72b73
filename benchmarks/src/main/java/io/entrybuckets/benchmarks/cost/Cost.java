package io.entrybuckets.benchmarks.cost;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Rounds;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Shape;
import io.entrybuckets.benchmarks.frame.StreamBacklog;
import io.entrybuckets.benchmarks.frame.StreamBacklog.Readers;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import java.util.List;

/** Drains in which each message is an entry, or has an acknowledgement of its own. */
public final class Cost implements Benchmark {

    private static final int MANY_SEGMENTS = 16;

    @Override
    public List<String> parts() {
        return List.of("entry", "ack");
    }

    @Override
    public void measure(Run run) throws Exception {
        if (run.includes("entry")) {
            entries(run);
        }
        if (run.includes("ack")) {
            acknowledgements(run);
        }
    }

    private static void entries(Run run) throws Exception {
        Shape shape = Shape.of(run.scaled(300_000, 20_000)).packedAs(Shape.Packing.BATCHES_OF_ONE);
        try (StreamBacklog backlog = StreamBacklog.write(run, shape)) {
            Rounds rounds = Rounds.of(run, flavor -> backlog.drain(flavor, Readers.groupOf(4)));
            Scorecard card = run.scorecard();
            card.section("4 consumers, batches of one");
            Pair<Double> broker = rounds.mean(Round::brokerNanosPerMessage);
            card.figure("broker CPU, ns per entry", broker, Target.atMostTimesStock(0.6, broker));
            card.spread(rounds.measured(), Round::brokerNanosPerMessage);
            card.figure("client CPU, ns per entry", rounds.mean(Round::clientNanosPerMessage));
            card.figure("entries per second", rounds.median(Round::messagesPerSecond));
            rounds.checkOrder(card);
        }
    }

    /** Both topics have 16 buckets in all, so that the producer makes entries of the same size. */
    private static void acknowledgements(Run run) throws Exception {
        Shape shape = Shape.of(run.scaled(1_000_000, 50_000));
        Readers reader = new Readers(1, 1, AckPolicy.EACH);
        try (StreamBacklog one = StreamBacklog.write(run, shape.withLayout(1, MANY_SEGMENTS));
                StreamBacklog many = StreamBacklog.write(run, shape.withLayout(MANY_SEGMENTS, 1))) {
            Rounds onOne = Rounds.of(run, flavor -> one.drain(flavor, reader));
            Rounds onMany = Rounds.of(run, flavor -> many.drain(flavor, reader));
            Scorecard card = run.scorecard();
            card.section("1 consumer that acknowledges every message");
            Pair<Double> base = onOne.mean(Round::clientNanosPerMessage);
            card.figure("client CPU on 1 segment, ns per message", base);
            card.spread(onOne.measured(), Round::clientNanosPerMessage);
            card.figure(
                    "client CPU on 16 segments, ns per message",
                    onMany.mean(Round::clientNanosPerMessage),
                    Target.atMost(1.2 * base.ours(), "1.2x one segment"));
            card.spread(onMany.measured(), Round::clientNanosPerMessage);
            card.figure("messages per second on 1 segment", onOne.median(Round::messagesPerSecond));
            card.figure("messages per second on 16 segments", onMany.median(Round::messagesPerSecond));
            onOne.checkOrder(card);
            onMany.checkOrder(card);
        }
    }
}
