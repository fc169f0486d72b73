package io.entrybuckets.quorum;

import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Runs seeded schedules, and names the seed of one that fails. */
public final class Seeds {
    private Seeds() {}

    public static boolean isReplay() {
        return Long.getLong("seed") != null;
    }

    public static void run(int schedules, Consumer<SplittableRandom> schedule) {
        long first = Long.getLong("seed", 0);
        long count = isReplay() ? 1 : Long.getLong("schedules", schedules);
        for (long seed = first; seed < first + count; seed++) {
            try {
                schedule.accept(new SplittableRandom(seed));
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError("Replay with -Dseed=" + seed + ": " + failure.getMessage(), failure);
            }
        }
    }
}
