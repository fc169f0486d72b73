package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.benchmarks.frame.Timeline;
import io.entrybuckets.benchmarks.frame.Timeline.Span;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** A group grows from one member to five and shrinks again, on a topic with default settings. */
final class JoinAndLeave {
    private static final int LARGEST_GROUP = 5;

    /** About as long as a step is watched, so that chance has the same time to produce a long delay. */
    private static final Duration QUIET = Duration.ofMillis(1_700);

    private record Step(Span quietBefore, Change change) {}

    private record Result(
            double quietMillis, double stayedMillis, double worstMillis, List<Double> movedPercent, Verdict verdict) {}

    private JoinAndLeave() {}

    static void measure(Run run) throws Exception {
        Pair<Result> result = run.once(flavor -> trial(run, flavor));
        Scorecard card = run.scorecard();
        card.section("join and leave");
        card.figure("longest delay of a quiet group, ms", result.map(Result::quietMillis));
        card.figure(
                "pause of keys that stay, ms",
                result.map(Result::stayedMillis),
                Target.atMost(2 * result.ours().quietMillis(), "2x quiet"));
        Pair<Double> worst = result.map(Result::worstMillis);
        card.figure("worst pause of any key, ms", worst, Target.atMostTimesStock(0.2, worst));
        for (int size = 1; size < LARGEST_GROUP; size++) {
            int step = size - 1;
            card.figure(
                    "keys moved from %d to %d members, %%".formatted(size, size + 1),
                    result.map(side -> side.movedPercent().get(step)),
                    Target.atMost(130.0 / (size + 1), "1.3/" + (size + 1)));
        }
        card.figure("repeats", result.map(side -> (double) side.verdict().repeats()), Target.zero());
        card.order(result.map(side -> List.of(side.verdict())));
    }

    /** Takes both JVMs through the code of a handover, so that no figure holds the time to load and compile it. */
    static Verdict warmUp(Run run, Flavor flavor) throws Exception {
        try (Stage stage = new Stage(run, flavor, false)) {
            stage.open(1, AckPolicy.EACH);
            for (int i = 0; i < run.scaled(2, 1); i++) {
                Member guest = stage.newMember();
                stage.change(() -> stage.join(guest, AckPolicy.EACH));
                stage.change(() -> stage.leave(guest));
            }
            return stage.finish();
        }
    }

    private static Result trial(Run run, Flavor flavor) throws Exception {
        try (Stage stage = new Stage(run, flavor, true)) {
            List<Member> joiners = new ArrayList<>();
            while (joiners.size() < LARGEST_GROUP - 1) {
                joiners.add(stage.newMember());
            }
            stage.open(1, AckPolicy.EACH);
            List<Step> steps = new ArrayList<>();
            for (Member member : joiners) {
                steps.add(new Step(stage.watch(QUIET), stage.change(() -> stage.join(member, AckPolicy.EACH))));
            }
            for (int i = joiners.size() - 1; i >= 0; i--) {
                Member member = joiners.get(i);
                steps.add(new Step(stage.watch(QUIET), stage.change(() -> stage.leave(member))));
            }
            return summarize(steps, stage.finish(), stage.timeline());
        }
    }

    private static Result summarize(List<Step> steps, Verdict verdict, Timeline timeline) {
        return new Result(
                longest(steps, step -> timeline.longestDelayMillis(step.quietBefore(), key -> true)),
                longest(steps, step -> timeline.longestDelayMillis(step.change().span(), step.change()::stayed)),
                longest(steps, step -> timeline.longestDelayMillis(step.change().span(), key -> true)),
                steps.stream().map(step -> step.change().movedPercent()).toList(),
                verdict);
    }

    /** A step in which no key stayed has no figure for those that did. */
    private static double longest(List<Step> steps, ToDoubleFunction<Step> millis) {
        return steps.stream().mapToDouble(millis).filter(Double::isFinite).max().orElse(Double.NaN);
    }
}
