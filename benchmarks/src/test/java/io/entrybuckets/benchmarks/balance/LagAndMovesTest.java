package io.entrybuckets.benchmarks.balance;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Payload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LagAndMovesTest {
    private static final Duration BOUND = Duration.ofSeconds(1);

    private final LagAndMoves history = new LagAndMoves(List.of("a", "a"), 0, 10);

    @Test
    void lagIsTheAgeOfTheOldestMessageThatWaits() {
        deliver("a", 0, 500, 3_200);
        deliver("a", 1, 1_500, 3_300);
        assertThat(history.lagSecondsAt(3)).isEqualTo(2.5);
        assertThat(history.lagSecondsAt(4)).isZero();
    }

    @Test
    void aLagThatComesBackWasNotLevel() {
        deliver("a", 0, 500, 2_200);
        deliver("a", 0, 5_500, 7_200);
        assertThat(history.levelFrom(BOUND)).hasValue(8);
    }

    @Test
    void aMessageThatStillWaitsAtTheEndMeansItNeverLevelled() {
        deliver("a", 0, 7_000, 12_000);
        assertThat(history.levelFrom(BOUND)).isEmpty();
    }

    @Test
    void aMoveCountsWhenTheOldMemberLastHadTheKey() {
        deliver("a", 0, 2_000, 2_900);
        deliver("b", 0, 3_000, 3_100);
        deliver("b", 0, 4_000, 4_100);
        assertThat(history.moves(2, 3)).isEqualTo(1);
        assertThat(history.moves(3, 10)).isZero();
    }

    @Test
    void movesAreUnknownBeyondTheRecord() {
        assertThat(history.moves(5, 11)).isNaN();
    }

    private void deliver(String member, int key, long sentMillis, long handedMillis) {
        history.record(member, new Payload(key, 0, sentMillis * 1_000), handedMillis * 1_000);
    }
}
