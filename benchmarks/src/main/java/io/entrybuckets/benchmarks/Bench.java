package io.entrybuckets.benchmarks;

import io.entrybuckets.benchmarks.admin.StatusTime;
import io.entrybuckets.benchmarks.balance.Balance;
import io.entrybuckets.benchmarks.classic.Classic;
import io.entrybuckets.benchmarks.drain.Drain;
import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.RunDirectory;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.get.Gets;
import io.entrybuckets.benchmarks.handover.Handover;
import io.entrybuckets.benchmarks.isolation.Isolation;
import io.entrybuckets.benchmarks.processor.Processing;
import io.entrybuckets.benchmarks.quorum.QuorumReading;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code bin/bench}. A new benchmark needs only a line in {@code BENCHMARKS}. */
@Command(
        name = "bin/bench",
        description = "Measures our consumer beside the stock one, and prints each figure beside its target.",
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {"0:every target is met", "1:a target is missed", "2:bad arguments, or the run broke off"})
public final class Bench implements Callable<Integer> {
    private static final Map<String, Benchmark> BENCHMARKS = new TreeMap<>(Map.of(
            "drain",
            new Drain(),
            "handover",
            new Handover(),
            "isolation",
            new Isolation(),
            "balance",
            new Balance(),
            "processor",
            new Processing(),
            "classic",
            new Classic(),
            "get",
            new Gets(),
            "admin",
            new StatusTime(),
            "quorum",
            new QuorumReading()));

    private static final int MISSED = 1;
    private static final int BROKEN = 2;

    @Parameters(paramLabel = "NAME", completionCandidates = Names.class, description = "${COMPLETION-CANDIDATES}")
    private String name = "";

    @Option(names = "--only", paramLabel = "PART", split = ",", description = "Run only these parts of it.")
    private List<String> only = List.of();

    @Option(names = "--smoke", description = "Scale it down, to see that it works. The figures mean little.")
    private boolean smoke;

    @Option(names = "--jfr", description = "Record the broker and the clients with Java Flight Recorder.")
    private boolean jfr;

    @Option(names = "--noise", description = "Put the stock consumer on both sides, to see what chance alone does.")
    private boolean noise;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench()).setExpandAtFiles(false).execute(args));
    }

    @Override
    public Integer call() {
        Benchmark benchmark = BENCHMARKS.get(name);
        if (benchmark == null) {
            return refuse("There is no benchmark '" + name + "'", BENCHMARKS.keySet());
        }
        for (String part : only) {
            if (!benchmark.parts().contains(part)) {
                return refuse(name + " has no part '" + part + "'", benchmark.parts());
            }
        }
        Run.Options options = new Run.Options(only.isEmpty() ? benchmark.parts() : only, smoke, jfr, noise);
        Scorecard scorecard = new Scorecard(System.out);
        try (Run run = Run.start(benchmark, options, scorecard)) {
            benchmark.measure(run);
        } catch (Exception | AssertionError failure) {
            RunDirectory.explain(name + " broke off", failure);
            return BROKEN;
        }
        System.out.println(scorecard.summary(name + options.caveats(benchmark)));
        return scorecard.allMet() ? 0 : MISSED;
    }

    private static int refuse(String problem, Iterable<String> choices) {
        System.err.println(problem + ". Choose from: " + String.join(", ", choices) + ".");
        return BROKEN;
    }

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return BENCHMARKS.keySet().iterator();
        }
    }
}
