package io.entrybuckets.proto.internal;

import io.entrybuckets.proto.HashRange;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * The 64 equal ranges of the ring in which stock consumers own keys. A set of them is a long, with a bit for each.
 *
 * <p>They are part of the ids that applications see, and an acknowledgement can outlive an upgrade. So they never change.
 */
public final class Slices {
    public static final int COUNT = Long.SIZE;
    public static final long ALL = -1L;

    private static final int SHIFT = 10;

    private Slices() {}

    public static int of(int hash) {
        return hash >>> SHIFT;
    }

    public static long bit(int slice) {
        return 1L << slice;
    }

    public static boolean has(long slices, int slice) {
        return (slices & bit(slice)) != 0;
    }

    /** Returns the lowest of some slices. {@code rest &= rest - 1} takes that one away. */
    public static int first(long slices) {
        return Long.numberOfTrailingZeros(slices);
    }

    public static IntStream stream(long slices) {
        return BitSet.valueOf(new long[] {slices}).stream();
    }

    public static long overlapping(HashRange range) {
        return (ALL << of(range.start())) & (ALL >>> (COUNT - 1 - of(range.end())));
    }

    public static long overlapping(Ranges ranges) {
        long slices = 0;
        for (HashRange range : ranges.list()) {
            slices |= overlapping(range);
        }
        return slices;
    }

    /** Returns those that lie wholly in some ranges. */
    public static long within(Ranges ranges) {
        return ~overlapping(Ranges.ALL.minus(ranges));
    }

    public static Ranges ranges(long slices) {
        return Ranges.of(stream(slices)
                .mapToObj(slice -> new HashRange(slice << SHIFT, ((slice + 1) << SHIFT) - 1))
                .toList());
    }
}
