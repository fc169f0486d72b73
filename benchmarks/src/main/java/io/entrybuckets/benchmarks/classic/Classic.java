package io.entrybuckets.benchmarks.classic;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.PulsarVersion;
import io.entrybuckets.testkit.Setup;
import io.entrybuckets.testkit.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Publishes a backlog to a classic topic on Pulsar 4.2 and drains it, in each of the ways that keep key order. */
public final class Classic implements Benchmark {
    private static final Map<Side, Double> SPEED_UPS = Map.of(Side.HELPER, 6.0, Side.UNCHANGED, 3.0);

    /** Key_Shared gets this many times fewer messages, so that a round of each side lasts about as long. */
    private static final int KEY_SHARED_DIVISOR = 8;

    @Override
    public List<String> parts() {
        return List.of("all");
    }

    @Override
    public void configure(Setup<?> broker) {
        broker.version(PulsarVersion.V4);
    }

    @Override
    public void measure(Run run) throws Exception {
        int messages = run.scaled(2_400_000, 200_000);
        int warmUps = run.scaled(1, 0);
        Map<Side, List<Side.Result>> results = new EnumMap<>(Side.class);
        List<Side> order = new ArrayList<>(List.of(Side.values()));
        for (int round = 0; round < warmUps + run.scaled(3, 1); round++) {
            for (Side side : order) {
                Side.Result result = side.measure(run, side.ours ? messages : messages / KEY_SHARED_DIVISOR);
                results.computeIfAbsent(side, first -> new ArrayList<>()).add(result);
            }
            Collections.reverse(order);
        }
        Table table = new Table(run.scorecard(), results, warmUps);
        table.show(Side.UNBATCHED);
        table.show(Side.KEY_BASED);
        table.compare(Side.HELPER);
        table.compare(Side.UNCHANGED);
    }

    private record Table(Scorecard card, Map<Side, List<Side.Result>> results, int warmUps) {
        void show(Side side) {
            card.section(side.label);
            card.stockFigure("published per second", median(side, Side.Result::publishedPerSecond));
            card.stockFigure("drained per second", median(side, Side.Result::drainedPerSecond));
            card.stockFigure("messages per entry", median(side, Side.Result::messagesPerEntry));
        }

        /** The stock column has, in each row, the better of the two Key_Shared sides. */
        void compare(Side side) {
            card.section(side.label);
            double speedUp = requireNonNull(SPEED_UPS.get(side));
            Map<String, ToDoubleFunction<Side.Result>> rates = new LinkedHashMap<>();
            rates.put("published per second", Side.Result::publishedPerSecond);
            rates.put("drained per second", Side.Result::drainedPerSecond);
            rates.put("published and then drained, per second", Side.Result::bothPerSecond);
            rates.forEach((label, rate) -> {
                Pair<Double> pair = besideTheBetter(side, rate);
                card.figure(label, pair, Target.atLeastTimesStock(speedUp, pair));
            });
            card.figure("messages per entry", besideTheBetter(side, Side.Result::messagesPerEntry));
            card.order(new Pair<>(verdicts(side), verdicts(Side.UNBATCHED, Side.KEY_BASED)));
        }

        private Pair<Double> besideTheBetter(Side side, ToDoubleFunction<Side.Result> figure) {
            return new Pair<>(
                    median(side, figure), Math.max(median(Side.UNBATCHED, figure), median(Side.KEY_BASED, figure)));
        }

        private double median(Side side, ToDoubleFunction<Side.Result> figure) {
            List<Side.Result> all = requireNonNull(results.get(side));
            return Pair.medianOf(all.subList(warmUps, all.size()), figure);
        }

        private List<Verdict> verdicts(Side... sides) {
            return Stream.of(sides)
                    .flatMap(side -> requireNonNull(results.get(side)).stream())
                    .map(result -> result.drain().verdict())
                    .toList();
        }
    }
}
