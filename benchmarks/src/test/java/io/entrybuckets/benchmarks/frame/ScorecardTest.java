package io.entrybuckets.benchmarks.frame;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.testkit.Verdict;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScorecardTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final Scorecard card = new Scorecard(new PrintStream(printed, true, UTF_8));

    @Test
    void aFigureIsPrintedBesideItsTarget() {
        Pair<Double> rate = new Pair<>(3_000.0, 2_000.0);
        card.figure("rate", rate, Target.atLeastTimesStock(1.5, rate));
        assertThat(printed.toString(UTF_8))
                .containsSubsequence("3,000", "2,000", "1.50x", ">= 3,000 (1.5x stock)", "met");
        assertThat(card.allMet()).isTrue();
    }

    @Test
    void theSummaryNamesWhatWasMissed() {
        Pair<Double> pause = new Pair<>(201.0, 100.0);
        card.section("kill");
        card.figure("pause", pause, Target.atMostTimesStock(2, pause));
        card.figure("repeats", new Pair<>(0.0, 7.0), Target.zero());
        assertThat(card.allMet()).isFalse();
        assertThat(card.summary("handover").strip()).isEqualTo("handover: 1 of 2 targets met; missed kill: pause");
    }

    @Test
    void aFigureThatCouldNotBeMeasuredMissesItsTarget() {
        card.figure("pause", new Pair<>(Double.NaN, 1.0), Target.atMost(10, ""));
        assertThat(card.allMet()).isFalse();
    }

    @Test
    void aReorderingInAnyRoundMissesTheTarget() {
        Verdict clean = new Verdict(5, 5, 0, 0, 0, 0, 0, List.of());
        Verdict reordered = new Verdict(5, 5, 0, 0, 0, 0, 1, List.of());
        card.order(new Pair<>(List.of(clean, reordered, clean), List.of(clean)));
        assertThat(card.allMet()).isFalse();
    }
}
