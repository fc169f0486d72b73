package io.entrybuckets.quorum;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.quorum.Rig.Item;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Seeded schedules of the real processor. {@code -Dschedules=N} runs more, and {@code -Dseed=N} replays one. */
class MergeSimulationTest {
    private static final int SCHEDULES = 10_000;

    @Test
    void withUpToFLiarsAndCCrashesItEmitsExactlyTheCorrectSequence() {
        Seeds.run(SCHEDULES, random -> {
            MergeSchedule schedule = new MergeSchedule(random, false).run();
            assertThat(schedule.rig.agreed()).isEqualTo(schedule.truth);
            assertThat(schedule.rig.events).noneMatch(MergeEvent.Deadlock.class::isInstance);
            schedule.end();
        });
    }

    @Test
    void withMoreLiarsEveryErrorIsReportedAndItNeverHangsSilently() {
        AtomicInteger fooled = new AtomicInteger();
        AtomicInteger stuck = new AtomicInteger();
        Seeds.run(SCHEDULES, random -> {
            MergeSchedule schedule = new MergeSchedule(random, true).run();
            List<Item> agreed = schedule.rig.agreed();
            long lastOffset =
                    agreed.isEmpty() ? -1 : agreed.get(agreed.size() - 1).offset();
            List<Long> wrong = Stream.concat(
                            agreed.stream().filter(item -> !schedule.truth.contains(item)),
                            schedule.truth.stream()
                                    .filter(item -> item.offset() <= lastOffset && !agreed.contains(item)))
                    .map(Item::offset)
                    .toList();
            assertThat(offsetsOnWhichTheWitnessDisagreed(schedule.rig.events)).containsAll(wrong);
            assertThat(agreed.stream().map(Item::offset).toList()).isSorted().doesNotHaveDuplicates();
            if (lastOffset < MergeSchedule.LAST_OFFSET) {
                assertThat(sinceLastProgress(schedule.rig.events))
                        .anyMatch(event -> event instanceof MergeEvent.Deadlock || event instanceof MergeEvent.Stall);
                stuck.incrementAndGet();
            }
            fooled.addAndGet(wrong.isEmpty() ? 0 : 1);
            schedule.end();
        });
        if (!Seeds.isReplay()) {
            assertThat(fooled).as("schedules in which the liars won").hasValueGreaterThan(SCHEDULES / 10);
            assertThat(stuck).as("schedules that got stuck").hasValueGreaterThan(SCHEDULES / 100);
        }
    }

    private static List<Long> offsetsOnWhichTheWitnessDisagreed(List<MergeEvent<Item>> events) {
        List<Long> offsets = new ArrayList<>();
        for (MergeEvent<Item> event : events) {
            if (event instanceof MergeEvent.Divergence<Item> divergence
                    && Stream.concat(divergence.sides().stream(), Stream.of(divergence.lacking()))
                            .anyMatch(side -> side.contains(MergeSchedule.WITNESS))) {
                offsets.add(divergence.offset());
            }
        }
        return offsets;
    }

    private static List<MergeEvent<Item>> sinceLastProgress(List<MergeEvent<Item>> events) {
        int from = events.size();
        while (!(events.get(from - 1) instanceof MergeEvent.Agreed
                || events.get(from - 1) instanceof MergeEvent.Configured)) {
            from--;
        }
        return events.subList(from, events.size());
    }
}
