package io.entrybuckets.benchmarks.drain;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Rounds;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Shape;
import io.entrybuckets.benchmarks.frame.StreamBacklog;
import io.entrybuckets.benchmarks.frame.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Groups empty the same backlog: ours, the stock v5 consumer, a raw socket, and classic Key_Shared. */
public final class Drain implements Benchmark {

    private static final int[] CLASSIC_GROUP_SIZES = {1, 4};
    private static final double SMALL_SPEED_UP = 2.5;
    private static final double HEAVY_SPEED_UP = 1.5;
    private static final double CLIENT_CPU = 0.33;
    private static final double BROKER_CPU = 0.8;

    @Override
    public List<String> parts() {
        return List.of("1", "4", "16", "1kb", "lz4", "classic");
    }

    @Override
    public void measure(Run run) throws Exception {
        // With five measured rounds, CPU is counted over 10,000,000 messages.
        Shape small = Shape.of(run.scaled(2_000_000, 100_000));
        if (run.includes("1") || run.includes("4")) {
            try (StreamBacklog backlog = StreamBacklog.write(run, small)) {
                for (int consumers : List.of(1, 4)) {
                    if (run.includes(Integer.toString(consumers))) {
                        compare(run, backlog, consumers, "100 B", true);
                    }
                }
            }
        }
        // Stock needs a bucket for each consumer.
        compare(run, "16", small.withLayout(1, 16), 16, "100 B");
        compare(run, "1kb", Shape.of(run.scaled(500_000, 50_000)).withPayloadBytes(1024), 4, "1 KB");
        compare(run, "lz4", small.packedAs(Shape.Packing.LZ4_BATCHES), 4, "100 B in LZ4");
        if (run.includes("classic")) {
            classic(run, ClassicBacklog.write(run, run.scaled(200_000, 20_000), small.keys()));
        }
    }

    private static void compare(Run run, String part, Shape shape, int consumers, String what) throws Exception {
        if (run.includes(part)) {
            try (StreamBacklog backlog = StreamBacklog.write(run, shape)) {
                compare(
                        run,
                        backlog,
                        consumers,
                        what,
                        shape.payloadBytes() == 100 && shape.packing() == Shape.Packing.BATCHES);
            }
        }
    }

    /** The targets for small, plain messages are higher, and include CPU. */
    private static void compare(Run run, StreamBacklog backlog, int consumers, String what, boolean plain)
            throws Exception {
        Rounds rounds = Rounds.of(run, flavor -> backlog.drain(flavor, StreamBacklog.Readers.groupOf(consumers)));
        List<Double> raw = new ArrayList<>();
        for (int round = 0; round < run.scaled(5, 1); round++) {
            raw.add(RawReader.messagesPerSecond(run.pulsar(), backlog));
        }

        Scorecard card = run.scorecard();
        card.section(title(consumers) + ", " + what);
        Pair<Double> rate = rounds.median(Round::messagesPerSecond);
        card.figure(
                "messages per second", rate, Target.atLeastTimesStock(plain ? SMALL_SPEED_UP : HEAVY_SPEED_UP, rate));
        card.spread(rounds.measured(), Round::messagesPerSecond);
        card.stockFigure("  the limit: raw entries, undecoded", Pair.medianOf(raw, Double::doubleValue));
        card.stockFigure("    lowest round", Collections.min(raw));
        card.stockFigure("    highest round", Collections.max(raw));
        cpu(card, "broker", rounds.mean(Round::brokerNanosPerMessage), BROKER_CPU, plain);
        cpu(card, "client", rounds.mean(Round::clientNanosPerMessage), CLIENT_CPU, plain);
        card.stockFigure("messages per entry", (double) backlog.messages() / (double) backlog.entries());
        card.figure("repeats", rounds.median(round -> (double) round.verdict().repeats()));
        rounds.checkOrder(card);
    }

    private static void cpu(Scorecard card, String whose, Pair<Double> nanos, double factor, boolean hasTarget) {
        String label = whose + " CPU, ns per message";
        if (hasTarget) {
            card.figure(label, nanos, Target.atMostTimesStock(factor, nanos));
        } else {
            card.figure(label, nanos);
        }
    }

    private static void classic(Run run, ClassicBacklog backlog) throws Exception {
        int warmUpConsumers = 4;
        backlog.drain(warmUpConsumers);
        for (int consumers : CLASSIC_GROUP_SIZES) {
            List<Round> rounds = new ArrayList<>();
            for (int round = 0; round < run.scaled(3, 1); round++) {
                rounds.add(backlog.drain(consumers));
            }
            Scorecard card = run.scorecard();
            card.section(title(consumers) + ", classic Key_Shared without batching");
            card.stockFigure("messages per second", Pair.medianOf(rounds, Round::messagesPerSecond));
            card.stockFigure("broker CPU, ns per message", Pair.medianOf(rounds, Round::brokerNanosPerMessage));
            card.stockFigure("client CPU, ns per message", Pair.medianOf(rounds, Round::clientNanosPerMessage));
            card.stockFigure("messages out of order", (double) rounds.stream()
                    .mapToLong(round -> round.verdict().reorderings())
                    .sum());
        }
    }

    private static String title(int consumers) {
        return consumers == 1 ? "1 consumer" : consumers + " consumers";
    }
}
