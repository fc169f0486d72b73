package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.proto.internal.Slices;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Says who should have which slices. */
final class Shares {
    private Shares() {}

    /**
     * Returns the slices that so many stock consumers have together, beside so many members. They are scattered, so that each
     * member keeps about as much as the others. Slice 0 is never among them, since members take keyless messages there.
     */
    static long ofStock(int stock, int members) {
        if (members == 0) {
            return Slices.ALL;
        }
        long count =
                Math.max(1, Math.min(Slices.COUNT - 1, Math.round((double) Slices.COUNT * stock / (stock + members))));
        long slices = 0;
        for (int n = 1; n <= count; n++) {
            slices |= Slices.bit(Integer.reverse(Slices.COUNT - n) >>> Integer.numberOfLeadingZeros(Slices.COUNT - 1));
        }
        return slices;
    }

    /**
     * Shares some slices out evenly, and moves as few as it can. If they are too few for all, the first consumers get them.
     *
     * @param owned what each consumer has now
     * @param pinned the slices that must stay where they are
     */
    static long[] even(long[] owned, long slices, long pinned) {
        int[] quotas = quotas(owned, slices);
        long[] targets = new long[owned.length];
        long free = slices;
        for (int n = 0; n < owned.length; n++) {
            targets[n] = owned[n] & (slices | pinned);
            while (Long.bitCount(targets[n] & slices) > quotas[n] && (targets[n] & ~pinned) != 0) {
                targets[n] &= ~Long.highestOneBit(targets[n] & ~pinned);
            }
            free &= ~targets[n];
        }
        int[] gains = gains(targets, quotas, slices, Long.bitCount(free));
        for (int n = 0; n < owned.length; n++) {
            // Neighbours go together, so that fewer stamped batches need opening.
            for (; gains[n] > 0; gains[n]--, free &= free - 1) {
                targets[n] |= Long.lowestOneBit(free);
            }
        }
        return targets;
    }

    private static int[] quotas(long[] owned, long slices) {
        int sharers = Math.min(owned.length, Long.bitCount(slices));
        int[] quotas = new int[owned.length];
        List<Integer> richestFirst = IntStream.range(0, sharers)
                .boxed()
                .sorted(Comparator.comparingInt(n -> -Long.bitCount(owned[n] & slices)))
                .toList();
        for (int given = 0; sharers > 0 && given < Long.bitCount(slices); given++) {
            quotas[richestFirst.get(given % sharers)]++;
        }
        return quotas;
    }

    /** Pins can leave too few for all quotas, so each goes to whoever lacks most. */
    private static int[] gains(long[] kept, int[] quotas, long slices, int free) {
        int[] gains = new int[kept.length];
        for (int given = 0; given < free && kept.length > 0; given++) {
            gains[
                    IntStream.range(0, kept.length)
                            .boxed()
                            .max(Comparator.comparingInt(n -> quotas[n] - gains[n] - Long.bitCount(kept[n] & slices)))
                            .orElseThrow()]++;
        }
        return gains;
    }
}
