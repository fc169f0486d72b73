package io.entrybuckets.benchmarks.soak;

import io.entrybuckets.benchmarks.frame.RunDirectory;
import io.entrybuckets.testkit.Closer;
import io.entrybuckets.testkit.Cluster;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code bin/soak}, and its loop: a fault, often a wait for recovery, and now and then a reading. */
@Command(
        name = "bin/soak",
        description =
                "Runs two brokers under traffic and faults. It checks every message, and that memory, threads and lanes stay level.",
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {
            "0:all is well",
            "1:something was lost, out of order, at two consumers at once, or growing",
            "2:bad arguments, or the run broke off"
        })
public final class Soak implements Callable<Integer> {
    /** A client may need two keep-alive intervals, of 30 s each, to notice a dead connection. Faults can follow each other. */
    private static final Duration RECOVERY_LIMIT = Duration.ofMinutes(4);

    private static final int READINGS = 18;

    @Parameters(index = "0", paramLabel = "MINUTES", description = "For how long to make faults.")
    private int minutes;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "SEED",
            description = "Chooses the faults, though not their timing. Default: 1.")
    private long seed = 1;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Soak()).setExpandAtFiles(false).execute(args));
    }

    @Override
    public Integer call() {
        if (minutes < 1) {
            System.err.println("MINUTES must be 1 or more.");
            return 2;
        }
        try (Closer closer = new Closer()) {
            Cluster cluster = closer.add(Cluster.builder()
                    .relayed()
                    .under(RunDirectory.path())
                    .setting("keepAliveIntervalSeconds", 5)
                    // Small enough to fill early, so that Pulsar's cache does not pass for growth.
                    .setting("managedLedgerCacheSizeMB", 8)
                    .start());
            List<Flow> flows = List.of(
                    closer.add(Flow.scalable(cluster)),
                    closer.add(Flow.classic(cluster, false)),
                    closer.add(Flow.classic(cluster, true)));
            return soak(cluster, flows) ? 0 : 1;
        } catch (Exception | AssertionError failure) {
            RunDirectory.explain("The soak with seed " + seed + " broke off", failure);
            return failure instanceof AssertionError ? 1 : 2;
        }
    }

    private boolean soak(Cluster cluster, List<Flow> flows) throws Exception {
        Random random = new Random(seed);
        Faults faults = new Faults(cluster, flows, random);
        Levels levels = new Levels(faults.survivor(), flows);
        Duration length = Duration.ofMinutes(minutes);
        Instant start = Instant.now();
        for (Duration elapsed = Duration.ZERO;
                elapsed.compareTo(length) < 0;
                elapsed = Duration.between(start, Instant.now())) {
            faults.makeOne();
            // Otherwise the next fault strikes in the middle of the recovery.
            if (random.nextBoolean()) {
                for (Flow flow : flows) {
                    flow.awaitCaughtUp(RECOVERY_LIMIT);
                }
                if (elapsed.compareTo(length.multipliedBy(levels.readings()).dividedBy(READINGS)) >= 0) {
                    levels.read();
                }
            }
        }
        System.out.printf("%n%s%n", faults);
        for (Flow flow : flows) {
            System.out.printf("%s: %s%n", flow.topic(), flow.finish(RECOVERY_LIMIT));
        }
        boolean level = levels.report(System.out);
        System.out.printf(
                "%nsoak %d %d: %d faults, nothing lost, nothing out of order, one consumer at a time%s%n",
                minutes, seed, faults.count(), level ? "" : ", but something GROWS");
        return level;
    }
}
