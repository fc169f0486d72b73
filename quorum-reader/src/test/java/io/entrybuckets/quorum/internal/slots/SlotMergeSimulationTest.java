package io.entrybuckets.quorum.internal.slots;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.quorum.Seeds;
import io.entrybuckets.quorum.WriterSlot;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Seeded schedules of the reader's state machine, with so little memory that clusters jam in most of them. */
class SlotMergeSimulationTest {
    private static final int SCHEDULES = 400;

    @Test
    void withUpToFLiarsAndCCrashesEveryMessageComesOnceAndInOrder() {
        Seeds.run(SCHEDULES, random -> {
            SlotSchedule schedule = new SlotSchedule(random, false).run();
            Map<String, List<Note>> truth = byPlace(schedule.truth);
            byPlace(schedule.received)
                    .forEach((place, notes) -> assertThat(truth.get(place)).startsWith(notes.toArray(Note[]::new)));
            if (schedule.mustFinish()) {
                assertThat(schedule.received).hasSameSizeAs(schedule.truth);
            }
            assertThat(schedule.gaps).isEmpty();
        });
    }

    @Test
    void whenClustersAlsoMissMessagesWhatTHonestOnesHoldComesAndNoSkipIsSilent() {
        Seeds.run(SCHEDULES, random -> {
            SlotSchedule schedule = new SlotSchedule(random, true).run();
            assertThat(new HashSet<>(schedule.truth).containsAll(schedule.received))
                    .isTrue();
            assertThat(schedule.safe)
                    .noneMatch(note -> schedule.gaps.stream()
                            .anyMatch(gap -> gap.slot().equals(note.slot())
                                    && gap.fromOffset() <= note.offset()
                                    && note.offset() <= gap.toOffset()));
            Map<WriterSlot, Long> next = new HashMap<>();
            for (Note note : schedule.received) {
                long expected = next.getOrDefault(note.slot(), 0L);
                assertThat(note.offset() == expected
                                || schedule.gaps.stream()
                                        .anyMatch(gap -> gap.slot().equals(note.slot())
                                                && gap.fromOffset() == expected
                                                && gap.toOffset() == note.offset() - 1))
                        .as("%s follows its predecessor or a gap", note)
                        .isTrue();
                next.put(note.slot(), note.offset() + 1);
            }
        });
    }

    /** A writer's slot keeps its order across the writer's runs. */
    private static Map<String, List<Note>> byPlace(List<Note> notes) {
        return notes.stream()
                .collect(Collectors.groupingBy(
                        note -> note.slot().writer() + note.slot().index()));
    }
}
