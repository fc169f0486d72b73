package io.entrybuckets.sim;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** The only source of chance in a schedule. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    /** Both bounds are inclusive. */
    int between(int min, int max) {
        return random.nextInt(min, max + 1);
    }

    boolean percent(int chance) {
        return chance > 0 && random.nextInt(100) < chance;
    }

    int oneOf(int... values) {
        return values[random.nextInt(values.length)];
    }

    <T> T pick(List<T> values) {
        return values.get(random.nextInt(values.size()));
    }

    /** Does something to one of some values, if there is any. */
    <T> void withOneOf(List<T> values, Consumer<T> action) {
        if (!values.isEmpty()) {
            action.accept(pick(values));
        }
    }

    /** Returns where a process's monotonic clock starts: anywhere, also below zero. */
    long clockOrigin() {
        return random.nextLong(-1_000_000, 1_000_000);
    }
}
