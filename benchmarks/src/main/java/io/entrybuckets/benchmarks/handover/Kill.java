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

/** One member of three is killed with SIGKILL. The lanes in which it held messages wait out its lease. */
final class Kill {
    private record Result(double resumeMillis, Verdict verdict) {}

    private record Death(String victim, Change change) {}

    private Kill() {}

    static void measure(Run run) throws Exception {
        Pair<Result> result = run.once(flavor -> trial(run, flavor));
        Scorecard card = run.scorecard();
        card.section("kill -9");
        Pair<Double> resume = result.map(Result::resumeMillis);
        card.figure("pause of the victim's keys, ms", resume, Target.atMost(1.1 * Unload.LEASE_MILLIS, "1.1 leases"));
        card.order(result.map(side -> List.of(side.verdict())));
    }

    private static Result trial(Run run, Flavor flavor) throws Exception {
        try (Stage stage = new Stage(run, flavor, false)) {
            stage.open(2, AckPolicy.EACH);
            List<Death> deaths = new ArrayList<>();
            for (int i = 0; i < run.scaled(2, 1); i++) {
                Stage.Victim victim = stage.joinVictim();
                stage.writeOff(victim);
                deaths.add(new Death(victim.tally().name(), stage.change(victim.process()::kill)));
            }
            Verdict verdict = stage.finish();
            return new Result(
                    Pair.medianOf(deaths, death -> death.change().pauseMillisOf(death.victim(), stage.timeline())),
                    verdict);
        }
    }
}
