package io.entrybuckets.proto;

import io.entrybuckets.proto.internal.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Runs a property under many seeds, and makes the random values that several tests need. */
public final class Seeds {
    public interface Property {
        void check(Random random) throws Exception;
    }

    private Seeds() {}

    public static void forEach(int seeds, Property property) {
        for (int seed = 0; seed < seeds; seed++) {
            try {
                // Neighbouring seeds give nearly the same first numbers unless they are mixed.
                property.check(new Random(new Random(seed).nextLong()));
            } catch (AssertionError | Exception e) {
                throw new AssertionError("seed " + seed + ": " + e, e);
            }
        }
    }

    /** Favours a few spots, so that ranges often touch, overlap by one hash, or reach the ring's ends. */
    public static int hash(Random random) {
        int nearQuarter = random.nextInt(5) * 0x4000 + random.nextInt(-2, 3);
        int hash = random.nextInt(4) == 0 ? random.nextInt(0x10000) : nearQuarter;
        return Math.min(Math.max(hash, 0), HashRange.MAX_HASH);
    }

    public static HashRange range(Random random) {
        int one = hash(random);
        int other = hash(random);
        return new HashRange(Math.min(one, other), Math.max(one, other));
    }

    public static List<HashRange> rangeList(Random random) {
        List<HashRange> ranges = new ArrayList<>();
        for (int i = random.nextInt(5); i > 0; i--) {
            ranges.add(range(random));
        }
        return ranges;
    }

    public static Ranges ranges(Random random) {
        return Ranges.of(rangeList(random));
    }
}
