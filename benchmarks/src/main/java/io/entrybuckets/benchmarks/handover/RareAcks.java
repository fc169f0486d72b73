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
import java.util.List;

/** A second member joins just after the owner, which acknowledges every five seconds, has done so. */
final class RareAcks {
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final AckPolicy ACKS = AckPolicy.every(INTERVAL);

    /** For the owner to be handed messages of every bucket that it will not acknowledge for a while. */
    private static final Duration HEAD_START = Duration.ofMillis(200);

    private record Result(double quietMillis, double stayedMillis, double worstMillis, Verdict verdict) {}

    private RareAcks() {}

    static void measure(Run run) throws Exception {
        Pair<Result> result = run.once(flavor -> trial(run, flavor));
        Scorecard card = run.scorecard();
        card.section("a join while the owner acknowledges every 5 s");
        card.figure("longest delay of a quiet group, ms", result.map(Result::quietMillis));
        card.figure(
                "pause of keys that stay, ms",
                result.map(Result::stayedMillis),
                Target.atMost(2 * result.ours().quietMillis(), "2x quiet"));
        card.figure("worst pause of any key, ms", result.map(Result::worstMillis));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor) throws Exception {
        try (Stage stage = new Stage(run, flavor, false)) {
            Member joiner = stage.newMember();
            Member owner = stage.open(1, ACKS).get(0);
            Span quiet = stage.watch(INTERVAL.plusSeconds(1));
            owner.worker().acknowledge();
            stage.watch(HEAD_START);
            Change change = stage.change(() -> stage.join(joiner, ACKS));
            Verdict verdict = stage.finish();
            Timeline timeline = stage.timeline();
            return new Result(
                    timeline.longestDelayMillis(quiet, key -> true),
                    timeline.longestDelayMillis(change.span(), change::stayed),
                    timeline.longestDelayMillis(change.span(), key -> true),
                    verdict);
        }
    }
}
