package io.entrybuckets.benchmarks;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.benchmarks.balance.Balance;
import io.entrybuckets.benchmarks.drain.Drain;
import io.entrybuckets.benchmarks.frame.Benchmark;
import io.entrybuckets.benchmarks.frame.Chart;
import io.entrybuckets.benchmarks.frame.Run;
import io.entrybuckets.benchmarks.frame.RunDirectory;
import io.entrybuckets.benchmarks.frame.Scorecard;
import io.entrybuckets.benchmarks.get.Gets;
import io.entrybuckets.benchmarks.handover.Handover;
import io.entrybuckets.benchmarks.isolation.Isolation;
import io.entrybuckets.benchmarks.keyshared.KeyShared;
import io.entrybuckets.benchmarks.links.Links;
import io.entrybuckets.benchmarks.processor.Processing;
import io.entrybuckets.benchmarks.quorum.QuorumReading;
import io.entrybuckets.benchmarks.scale.Scale;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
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
    private static final String ALL = "all";

    private static final Map<String, Benchmark> BENCHMARKS = new TreeMap<>(Map.ofEntries(
            Map.entry("drain", new Drain()),
            Map.entry("links", new Links()),
            Map.entry("scale", new Scale()),
            Map.entry("handover", new Handover()),
            Map.entry("isolation", new Isolation()),
            Map.entry("balance", new Balance()),
            Map.entry("processor", new Processing()),
            Map.entry("key-shared", new KeyShared()),
            Map.entry("get", new Gets()),
            Map.entry("quorum", new QuorumReading())));

    private static final int MISSED = 1;
    private static final int BROKEN = 2;

    @Parameters(paramLabel = "NAME", completionCandidates = Names.class, description = "${COMPLETION-CANDIDATES}")
    private String name = "";

    @Option(
            names = "--only",
            paramLabel = "PART",
            split = ",",
            description = "Run only these parts of it. Those of all are the benchmarks.")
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
    public Integer call() throws IOException {
        Benchmark named = BENCHMARKS.get(name);
        if (named == null && !name.equals(ALL)) {
            return refuse("There is no benchmark '" + name + "'", new Names());
        }
        List<String> parts = named == null ? List.copyOf(BENCHMARKS.keySet()) : named.parts();
        for (String part : only) {
            if (!parts.contains(part)) {
                return refuse(name + " has no part '" + part + "'", parts);
            }
        }
        Run.Options options = new Run.Options(only.isEmpty() ? parts : only, smoke, jfr, noise);
        Scorecard scorecard = new Scorecard(System.out);
        List<String> broken = new ArrayList<>();
        for (String each : named == null ? options.parts() : List.of(name)) {
            Benchmark benchmark = requireNonNull(BENCHMARKS.get(each));
            if (named == null) {
                scorecard.note("%n== %s".formatted(each));
            }
            Run.Options own = named == null ? new Run.Options(benchmark.parts(), smoke, jfr, noise) : options;
            long startNanos = System.nanoTime();
            try (Run run = Run.start(benchmark, own, scorecard)) {
                benchmark.measure(run);
                scorecard.note("%n%s took %d s"
                        .formatted(each, TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos)));
            } catch (Exception | AssertionError failure) {
                if (RunDirectory.isShuttingDown()) {
                    return BROKEN;
                }
                // The next has a broker of its own, and the figures so far are worth keeping.
                RunDirectory.explain(each + " broke off", failure);
                broken.add(each);
            }
        }
        Path chart = Files.writeString(RunDirectory.path().resolve("performance.svg"), Chart.draw(scorecard.bars()));
        scorecard.note("%nThe chart is %s".formatted(chart));
        if (!broken.isEmpty()) {
            System.err.println("Broke off: " + String.join(", ", broken) + ".");
            return BROKEN;
        }
        System.out.println(scorecard.summary(name + options.caveats(parts)));
        return scorecard.allMet() ? 0 : MISSED;
    }

    private static int refuse(String problem, Iterable<String> choices) {
        System.err.println(problem + ". Choose from: " + String.join(", ", choices) + ".");
        return BROKEN;
    }

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.concat(BENCHMARKS.keySet().stream(), Stream.of(ALL)).iterator();
        }
    }
}
