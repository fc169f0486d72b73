package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Member;
import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.benchmarks.frame.Timeline.Span;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Standalone;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.List;

/** The segment of a group of two splits while they are behind, and later its halves merge while they are behind. */
final class SplitAndMerge {
    private static final Duration FALLING_BEHIND = Duration.ofMillis(1_500);

    /** So that the backlog is still there when the layout changes. Two members manage about twice the traffic. */
    private static final Duration HANDLER_DELAY = Duration.ofNanos(400_000);

    private record Result(double splitIdleMillis, double mergeIdleMillis, Verdict verdict) {}

    private SplitAndMerge() {}

    static void measure(Run run) throws Exception {
        Pair<Result> result = run.once(flavor -> trial(run, flavor));
        Scorecard card = run.scorecard();
        card.section("split and merge with a backlog");
        Pair<Double> split = result.map(Result::splitIdleMillis);
        card.figure("group idle after a split, ms", split, Target.atMostTimesStock(0.05, split));
        Pair<Double> merge = result.map(Result::mergeIdleMillis);
        card.figure("group idle after a merge, ms", merge, Target.atMostTimesStock(0.05, merge));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor) throws Exception {
        Standalone pulsar = run.pulsar();
        try (Stage stage = new Stage(run, flavor, false)) {
            String topic = stage.topic();
            List<Member> group = stage.open(2, AckPolicy.EACH);
            group.forEach(member -> member.worker().handlerDelay(HANDLER_DELAY));
            Span split = withBacklog(stage, group, () -> pulsar.topics().splitSegment(topic, 0));
            List<Long> halves = pulsar.activeSegments(topic);
            Span merge =
                    withBacklog(stage, group, () -> pulsar.topics().mergeSegments(topic, halves.get(0), halves.get(1)));
            Verdict verdict = stage.finish();
            return new Result(
                    stage.timeline().longestIdleMillis(split), stage.timeline().longestIdleMillis(merge), verdict);
        }
    }

    private static Span withBacklog(Stage stage, List<Member> group, Stage.Action changeLayout) throws Exception {
        for (Member member : group) {
            member.worker().pause();
        }
        stage.watch(FALLING_BEHIND);
        return stage.change(() -> {
                    group.forEach(member -> member.worker().resume());
                    changeLayout.run();
                })
                .span();
    }
}
