package io.entrybuckets.benchmarks.balance;

import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.RunDirectory;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.frame.Target;
import java.util.regex.Pattern;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs {@link AssignorJmh} in JVMs of its own, and scores it. */
final class AssignorTime {
    private static final Target LIMIT_MILLIS = Target.atMost(10, "");

    private AssignorTime() {}

    static void measure(Run run) throws RunnerException {
        Scorecard card = run.scorecard();
        card.section("assignor: 1,000 members, 64 x 1,024 buckets");
        card.ourFigure("a fresh group, ms", meanMillis(run, "freshGroup"), LIMIT_MILLIS);
        card.ourFigure("a join, ms", meanMillis(run, "join"), LIMIT_MILLIS);
    }

    private static double meanMillis(Run run, String method) throws RunnerException {
        var options = new OptionsBuilder()
                .include(Pattern.quote(AssignorJmh.class.getName() + "." + method))
                .forks(1)
                .warmupIterations(run.scaled(3, 1))
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(run.scaled(5, 1))
                .measurementTime(TimeValue.seconds(1))
                .shouldFailOnError(true)
                .output(RunDirectory.path().resolve("jmh-" + method + ".log").toString())
                .build();
        return new Runner(options).runSingle().getPrimaryResult().getScore();
    }
}
