package io.entrybuckets.broker.internal.lanes.singly;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.Time;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class TimetableTest {
    @Test
    void agreesWithASortedMapThroughSplitsAndRemovals() {
        SplittableRandom random = new SplittableRandom(1);
        Timetable table = new Timetable();
        TreeMap<Offset, Long> model = new TreeMap<>();
        for (long step = 0; step < 30_000; step++) {
            long now = step;
            Offset entry = Offset.before(random.nextInt(3), random.nextInt(3_000));
            if (step % 10_000 == 9_999) {
                table.removeBefore(entry);
                model.headMap(entry).clear();
            } else if (random.nextInt(4) == 0) {
                table.remove(entry);
                model.remove(entry);
            } else {
                model.put(entry, now + random.nextInt(20_000));
                table.put(entry, hashOf(entry), model.get(entry));
            }
            if (step % 100 == 0) {
                long slices = random.nextLong();
                assertThat(table.size()).isEqualTo(model.size());
                assertThat(table.due(slices, hash -> Slices.has(slices, Slices.of(hash)), entry, 50, now))
                        .isEqualTo(model.headMap(entry).keySet().stream()
                                .filter(each -> model.get(each) <= now && Slices.has(slices, Slices.of(hashOf(each))))
                                .limit(50)
                                .toList());
                assertThat(table.nextDueMillis(now))
                        .isEqualTo(model.values().stream()
                                .filter(due -> due > now)
                                .min(Long::compare)
                                .orElse(Time.NEVER));
            }
        }
    }

    @Test
    void holdsTheStatedLimit() {
        Timetable table = new Timetable();
        for (int entry = 0; entry < 2_000_000; entry++) {
            table.put(Offset.before(1, entry), 1, 2_000_000 - entry);
        }

        assertThat(table.due(Slices.ALL, hash -> true, Offset.before(2, 0), 10, 1))
                .containsExactly(Offset.before(1, 1_999_999));
    }

    private static int hashOf(Offset entry) {
        return (int) (entry.entry() * 21);
    }
}
