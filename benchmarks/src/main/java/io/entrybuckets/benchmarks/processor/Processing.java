package io.entrybuckets.benchmarks.processor;

import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Sleeper;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.Flavor;
import java.time.Duration;
import java.util.List;

/** One consumer works off a backlog: our processor, beside a loop around the stock consumer's {@code receive}. */
public final class Processing implements Benchmark {
    private static final Duration HANDLER = Duration.ofMillis(10);

    @Override
    public List<String> parts() {
        return List.of("slow", "empty", "failing");
    }

    @Override
    public void measure(Run run) throws Exception {
        if (run.includes("empty")) {
            emptyHandler(run);
        }
        if (run.includes("slow") || run.includes("failing")) {
            slowHandler(run);
        }
    }

    private static void emptyHandler(Run run) throws Exception {
        Workload workload = Workload.write(run, run.scaled(1_000_000, 100_000));
        int warmUps = run.scaled(2, 0);
        List<Pair<Workload.Result>> all =
                run.alternating(warmUps + run.scaled(5, 1), flavor -> workload.run(flavor, message -> {}, false));
        Scorecard card = run.scorecard();
        card.section("an empty handler");
        Pair<Double> rate = Pair.median(all.subList(warmUps, all.size()), Workload.Result::messagesPerSecond);
        card.figure("messages per second", rate, Target.atLeastTimesStock(1, rate));
        card.order(Pair.sides(all)
                .map(side -> side.stream().map(Workload.Result::verdict).toList()));
    }

    private static void slowHandler(Run run) throws Exception {
        Workload large = Workload.write(run, run.scaled(50_000, 10_000));
        // One message at a time, the large backlog would take eight minutes.
        Workload small = Workload.write(run, Workload.KEYS);
        Pair<Sleeper> sleepers = new Pair<>(new Sleeper(HANDLER), new Sleeper(HANDLER));
        Pair<Workload.Result> result = new Pair<>(
                large.run(Flavor.OURS, sleepers.ours(), false), small.run(Flavor.STOCK, sleepers.stock(), false));
        double ideal = Workload.CONCURRENCY * sleepers.ours().capacity();
        Scorecard card = run.scorecard();
        card.section("a handler of 10 ms, " + Workload.CONCURRENCY + " at once");
        card.figure(
                "ideal messages per second", new Pair<>(ideal, sleepers.stock().capacity()));
        card.figure(
                "messages per second",
                result.map(Workload.Result::messagesPerSecond),
                Target.atLeast(0.85 * ideal, "0.85x ideal"));
        card.order(result.map(side -> List.of(side.verdict())));

        if (run.includes("failing")) {
            Workload.Result failing = large.run(Flavor.OURS, new Sleeper(HANDLER), true);
            card.section("the same, with one key that always fails");
            card.ourFigure(
                    "time for the other keys, over that without it",
                    failing.seconds() / result.ours().seconds(),
                    Target.atMost(1.1, ""));
            card.ourFigure("messages out of order", (double) failing.verdict().reorderings(), Target.zero());
        }
    }
}
