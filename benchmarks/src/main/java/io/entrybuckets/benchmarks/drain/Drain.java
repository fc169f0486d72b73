package io.entrybuckets.benchmarks.drain;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Round;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import java.util.ArrayList;
import java.util.List;

/** Groups of one and four empty the same backlog: ours, the stock v5 consumer, and classic Key_Shared. */
public final class Drain implements Benchmark {
    private static final int[] GROUP_SIZES = {1, 4};
    private static final double SPEED_UP = 1.5;

    /** Unbatched messages are so much slower that the whole backlog would take longer than all the other parts. */
    private static final int CLASSIC_DIVISOR = 5;

    @Override
    public List<String> parts() {
        return List.of("1", "4", "classic");
    }

    @Override
    public void measure(Run run) throws Exception {
        int messages = run.scaled(1_000_000, 100_000);
        int keys = messages / 10;
        if (run.includes("1") || run.includes("4")) {
            StreamBacklog backlog = StreamBacklog.write(run, messages, keys);
            run.scorecard()
                    .note("%,d messages of 100 B and %,d keys, in %,d entries"
                            .formatted(messages, keys, backlog.entries()));
            for (int consumers : GROUP_SIZES) {
                if (run.includes(Integer.toString(consumers))) {
                    compare(run, backlog, consumers);
                }
            }
        }
        if (run.includes("classic")) {
            run.scorecard().note("%nClassic Key_Shared: %,d messages".formatted(messages / CLASSIC_DIVISOR));
            classic(run, ClassicBacklog.write(run, messages / CLASSIC_DIVISOR, keys));
        }
    }

    private static void compare(Run run, StreamBacklog backlog, int consumers) throws Exception {
        int warmUps = run.scaled(2, 0);
        List<Pair<Round>> all = run.alternating(warmUps + run.scaled(5, 1), flavor -> backlog.drain(flavor, consumers));
        List<Pair<Round>> rounds = all.subList(warmUps, all.size());

        Scorecard card = run.scorecard();
        card.section(title(consumers));
        Pair<Double> rate = Pair.median(rounds, Round::messagesPerSecond);
        card.figure("messages per second", rate, Target.atLeastTimesStock(SPEED_UP, rate));
        Pair<List<Double>> rates = Pair.sides(rounds)
                .map(side ->
                        side.stream().map(Round::messagesPerSecond).sorted().toList());
        card.figure("  slowest round", rates.map(side -> side.get(0)));
        card.figure("  fastest round", rates.map(side -> side.get(side.size() - 1)));
        card.figure("broker CPU, ns per message", Pair.median(rounds, Round::brokerNanosPerMessage));
        card.figure("client CPU, ns per message", Pair.median(rounds, Round::clientNanosPerMessage));
        card.figure(
                "repeats", Pair.median(rounds, round -> (double) round.verdict().repeats()));
        card.order(Pair.sides(all).map(side -> side.stream().map(Round::verdict).toList()));
    }

    private static void classic(Run run, ClassicBacklog backlog) throws Exception {
        int warmUpConsumers = 4;
        backlog.drain(warmUpConsumers);
        for (int consumers : GROUP_SIZES) {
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
