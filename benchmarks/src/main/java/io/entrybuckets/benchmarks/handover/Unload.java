package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** The bundle that holds the segment of a group of three is unloaded, and loads again on the same broker. */
final class Unload {
    /** The default of the broker's lease setting. A pause this long would mean that a member waited one out. */
    static final double LEASE_MILLIS = 5_000;

    private record Result(double pauseMillis, double worstMillis, Verdict verdict) {}

    private Unload() {}

    static void measure(Run run) throws Exception {
        Pair<Result> result = run.once(flavor -> trial(run, flavor));
        Scorecard card = run.scorecard();
        card.section("unload");
        Pair<Double> pause = result.map(Result::pauseMillis);
        card.figure("pause, ms", pause, Target.atMostTimesStock(1.5, pause));
        card.figure("longest pause, ms", result.map(Result::worstMillis), Target.atMost(LEASE_MILLIS, "one lease"));
        Pair<Double> repeats = result.map(side -> (double) side.verdict().repeats());
        card.figure("repeats", repeats, Target.atMostTimesStock(1, repeats));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor) throws Exception {
        try (Stage stage = new Stage(run, flavor, false)) {
            stage.open(3, AckPolicy.EACH);
            List<Change> unloads = new ArrayList<>();
            for (int i = 0; i < run.scaled(3, 1); i++) {
                unloads.add(stage.change(() -> run.pulsar().unload(stage.topic(), 0)));
            }
            Verdict verdict = stage.finish();
            ToDoubleFunction<Change> pause = unload -> stage.timeline().longestDelayMillis(unload.span(), key -> true);
            return new Result(
                    Pair.medianOf(unloads, pause),
                    unloads.stream().mapToDouble(pause).max().orElseThrow(),
                    verdict);
        }
    }
}
