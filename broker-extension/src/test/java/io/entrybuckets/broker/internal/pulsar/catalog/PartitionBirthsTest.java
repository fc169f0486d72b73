package io.entrybuckets.broker.internal.pulsar.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Time;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** From when a broker must have heard of every deletion, to take a partition's log for its first. */
class PartitionBirthsTest {
    private static final long CREATED = 100_000;
    private static final long GROWN = 900_000;
    private static final NavigableMap<Integer, Long> BIRTHS = new TreeMap<>(Map.of(2, CREATED, 4, GROWN));

    @Test
    void logThatWasMadeWithItsPartitionCountsFromThen() {
        assertThat(PartitionBirths.firstLogSince(BIRTHS, 1, CREATED + 10, true)).isEqualTo(CREATED);
        assertThat(PartitionBirths.firstLogSince(BIRTHS, 2, GROWN + 10, false)).isEqualTo(GROWN);
    }

    @Test
    void laterChangeOfTheTopicDoesNotPassForThePartitionsBirth() {
        assertThat(PartitionBirths.firstLogSince(BIRTHS, 2, GROWN - 60_000, false))
                .isEqualTo(CREATED);
        assertThat(PartitionBirths.firstLogSince(BIRTHS, 2, GROWN + 10, true)).isEqualTo(CREATED);
    }

    @Test
    void logThatWasMadeLateIsNeverTheFirst() {
        assertThat(PartitionBirths.firstLogSince(BIRTHS, 1, CREATED + 5_000, false))
                .isEqualTo(Time.NEVER);
    }
}
