package io.entrybuckets.sim;

import java.util.Optional;
import java.util.function.Consumer;

/** Runs schedules with consecutive seeds. {@code bin/simulate} starts here. */
public final class Simulation {
    private static final int PROGRESS_EVERY = 10_000;

    /** The first schedule that went wrong. */
    record Failure(long seed, Throwable cause) {
        @Override
        public String toString() {
            return "Seed " + seed + " fails with " + cause + "\nReplay it, with a trace: bin/simulate 1 " + seed;
        }
    }

    private Simulation() {}

    /** The trace is null unless somebody reads it. */
    static Optional<Failure> firstFailure(long firstSeed, long schedules, Sabotage sabotage, Consumer<String> trace) {
        for (long seed = firstSeed; seed < firstSeed + schedules; seed++) {
            try {
                new Schedule(seed, sabotage, trace).run();
            } catch (AssertionError | RuntimeException e) {
                return Optional.of(new Failure(seed, e));
            }
        }
        return Optional.empty();
    }

    /** Takes the number of schedules and the first seed. A single schedule is traced. */
    public static void main(String[] arguments) {
        long schedules = Long.parseLong(arguments[0]);
        long firstSeed = Long.parseLong(arguments[1]);
        Consumer<String> trace = schedules == 1 ? System.out::println : null;
        long startNanos = System.nanoTime();
        for (long done = 0; done < schedules; ) {
            long count = Math.min(PROGRESS_EVERY, schedules - done);
            firstFailure(firstSeed + done, count, Sabotage.NONE, trace).ifPresent(Simulation::exit);
            done += count;
            System.out.printf(
                    "%d of %d schedules from seed %d: no violation, in %.1f s%n",
                    done, schedules, firstSeed, (System.nanoTime() - startNanos) / 1e9);
        }
    }

    private static void exit(Failure failure) {
        failure.cause().printStackTrace(System.out);
        System.out.println(failure);
        System.exit(1);
    }
}
