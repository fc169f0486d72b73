package io.entrybuckets.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.Seeds;
import io.entrybuckets.proto.internal.RingMap.Piece;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Compares {@link RingMap} with an array of 65,536 values. */
class RingMapTest {
    private static final int VALUES = 3;

    @Test
    void everyHashKeepsItsLastValueInTheFewestPieces() {
        Seeds.forEach(100, random -> {
            RingMap<Integer> map = new RingMap<>(0);
            int[] model = new int[0x10000];
            for (int step = 0; step < 30; step++) {
                if (random.nextBoolean()) {
                    put(random, map, model);
                } else {
                    update(random, map, model);
                }
                assertSame(random, map, model);
            }
        });
    }

    private static void put(Random random, RingMap<Integer> map, int[] model) {
        HashRange range = Seeds.range(random);
        int value = random.nextInt(VALUES);
        map.put(range, value);
        Arrays.fill(model, range.start(), range.end() + 1, value);
    }

    private static void update(Random random, RingMap<Integer> map, int[] model) {
        Ranges within = Seeds.ranges(random);
        int[] replacement = random.ints(VALUES, 0, VALUES).toArray();
        int[] before = model.clone();
        for (HashRange range : within.list()) {
            for (int hash = range.start(); hash <= range.end(); hash++) {
                model[hash] = replacement[model[hash]];
            }
        }
        assertThat(map.update(within, value -> replacement[value])).isEqualTo(!Arrays.equals(before, model));
    }

    private static void assertSame(Random random, RingMap<Integer> map, int[] model) {
        List<Piece<Integer>> all = pieces(model, Ranges.ALL);
        Ranges within = Seeds.ranges(random);
        int hash = Seeds.hash(random);
        assertThat(map.pieces()).isEqualTo(all);
        assertThat(map.pieces(within)).isEqualTo(pieces(model, within));
        assertThat(map.get(hash)).isEqualTo(model[hash]);
    }

    private static List<Piece<Integer>> pieces(int[] model, Ranges within) {
        List<Piece<Integer>> pieces = new ArrayList<>();
        for (HashRange range : within.list()) {
            int start = range.start();
            for (int hash = start; hash <= range.end(); hash++) {
                if (hash == range.end() || model[hash + 1] != model[hash]) {
                    pieces.add(new Piece<>(new HashRange(start, hash), model[hash]));
                    start = hash + 1;
                }
            }
        }
        return pieces;
    }
}
