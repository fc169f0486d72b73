package io.entrybuckets.quorum.internal.slots;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.quorum.Seeds;
import io.entrybuckets.quorum.internal.merge.Ballot;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class BallotsTest {
    @Test
    void actsAsASortedMapAndItsRingShrinksWithIt() {
        Seeds.run(100, random -> {
            Ballots ballots = new Ballots();
            NavigableMap<Long, Ballot<Held>> model = new TreeMap<>();
            long start = 0;
            for (int step = 0; step < 40; step++) {
                long from = start + (random.nextBoolean() ? 0 : random.nextInt(100));
                long to = from + random.nextInt(300);
                if (random.nextBoolean()) {
                    for (long offset = from; offset < to; offset++) {
                        Ballot<Held> opened = ballots.getOrOpen(offset);
                        assertThat(model.computeIfAbsent(offset, any -> opened)).isSameAs(opened);
                    }
                } else {
                    model.subMap(from, to).values().forEach(ballots::remove);
                    model.subMap(from, to).clear();
                    start = from == start ? to : start;
                    ballots.startAt(start);
                }
                assertThat(ballots.stream().toList()).isEqualTo(List.copyOf(model.values()));
                assertThat(ballots.get(to)).isSameAs(model.get(to));
                assertThat(ballots.isEmpty()).isEqualTo(model.isEmpty());
                assertThat(ballots.places()).isLessThanOrEqualTo(16 * (model.size() + 2));
            }
        });
    }
}
