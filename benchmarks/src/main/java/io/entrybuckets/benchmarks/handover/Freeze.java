package io.entrybuckets.benchmarks.handover;

import io.entrybuckets.benchmarks.frame.Pair;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import io.entrybuckets.testkit.AckPolicy;
import io.entrybuckets.testkit.Flavor;
import io.entrybuckets.testkit.Verdict;
import java.time.Duration;
import java.util.List;

/** One member of three is stopped with SIGSTOP, and continued once the others have its keys and have caught up. */
final class Freeze {
    private static final Duration AFTER_THAW = Duration.ofSeconds(3);

    private record Result(double resumeMillis, double handedLate, Verdict verdict) {}

    private Freeze() {}

    static void measure(Run run) throws Exception {
        Pair<Result> result = run.once(flavor -> trial(run, flavor));
        Scorecard card = run.scorecard();
        card.section("SIGSTOP");
        Pair<Double> resume = result.map(Result::resumeMillis);
        card.figure("pause of the victim's keys, ms", resume, Target.atMostTimesStock(0.15, resume));
        card.figure(
                "after SIGCONT, messages that others had passed", result.map(Result::handedLate), Target.atMost(1, ""));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor) throws Exception {
        try (Stage stage = new Stage(run, flavor, false)) {
            stage.open(2, AckPolicy.EACH);
            Stage.Victim victim = stage.joinVictim();
            stage.writeOff(victim);
            Change change = stage.change(victim.process()::freeze);
            long repeatsBefore = victim.tally().repeats();
            victim.process().thaw();
            stage.watch(AFTER_THAW);
            Verdict verdict = stage.finish();
            return new Result(
                    change.pauseMillisOf(victim.tally().name(), stage.timeline()),
                    (double) (victim.tally().repeats() - repeatsBefore),
                    verdict);
        }
    }
}
