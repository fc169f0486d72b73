package io.entrybuckets.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulationTest {
    private static final int SCHEDULES = 2_000;

    @Test
    void everyScheduleKeepsThePromises() {
        LongStream.range(0, SCHEDULES)
                .parallel()
                .mapToObj(seed -> Simulation.firstFailure(seed, 1, Sabotage.NONE, null))
                .flatMap(Optional::stream)
                .findFirst()
                .ifPresent(failure -> fail(failure.toString(), failure.cause()));
    }

    /**
     * A gate that shuts under a claim in flight, a run that reads interleaved chunks again, and encrypted batches that a stock
     * consumer reads through to finish a chunked message.
     */
    @ParameterizedTest
    @ValueSource(longs = {1_400, 16_036, 7_425, 26_292, 182_683})
    void rareSchedulesKeepThePromises(long seed) {
        assertThat(Simulation.firstFailure(seed, 1, Sabotage.NONE, null)).isEmpty();
    }

    @Test
    void aSeedReplaysStepForStep() {
        assertThat(traceOfFirstSchedules()).isNotEmpty().isEqualTo(traceOfFirstSchedules());
    }

    @Test
    void withoutTheLeaseCheckMembersOverlap() {
        assertBreaks(Sabotage.NO_LEASE_CHECK, Violation.Promise.ONE_MEMBER_AT_A_TIME);
    }

    @Test
    void withoutTheGateAChildOvertakesItsParent() {
        assertBreaks(Sabotage.NO_GATE, Violation.Promise.PARENTS_FIRST);
    }

    @Test
    void withoutStoredOwnersMembersOverlap() {
        assertBreaks(Sabotage.NO_STORED_OWNERS, Violation.Promise.ONE_MEMBER_AT_A_TIME);
    }

    @Test
    void withoutTheProofOfOwnershipADeposedBrokersMembersOverlap() {
        assertBreaks(Sabotage.NO_OWNERSHIP_PROOF, Violation.Promise.ONE_MEMBER_AT_A_TIME);
    }

    @Test
    void withoutRetentionPruningOvertakesAListener() {
        assertBreaks(Sabotage.NO_RETENTION, Violation.Promise.OWNERSHIP);
    }

    @Test
    void withoutTheListOfKeysBehindTheirMessagesAreLost() {
        assertBreaks(Sabotage.NO_KEYS_BEHIND, Violation.Promise.NO_LOSS);
    }

    @Test
    void withoutOmissionsMembersRepeatWhatStockConsumersHaveAcknowledged() {
        assertThat(rollingUpdates(Sabotage.NO_OMISSIONS))
                .isNotEmpty()
                .allMatch(failure -> failure.cause() instanceof Violation violation
                        && violation.promise == Violation.Promise.NO_REPEATS);
        assertThat(rollingUpdates(Sabotage.NONE)).isEmpty();
    }

    /** Returns the failures among graceful schedules with both kinds of consumer. Only one schedule in forty is such. */
    private static List<Simulation.Failure> rollingUpdates(Sabotage sabotage) {
        return LongStream.range(0, 7 * SCHEDULES)
                .parallel()
                .filter(seed -> {
                    Scenario scenario = Scenario.roll(new Dice(seed));
                    return scenario.graceful()
                            && scenario.keyShared().mixed()
                            && scenario.keyShared().consumers() > 0;
                })
                .mapToObj(seed -> Simulation.firstFailure(seed, 1, sabotage, null))
                .flatMap(Optional::stream)
                .toList();
    }

    private static void assertBreaks(Sabotage sabotage, Violation.Promise promise) {
        // Some safeguards matter in only one schedule of thousands.  So it tries a hundred at a time.
        long seed = LongStream.iterate(0, first -> first < 10 * SCHEDULES, first -> first + 100)
                .boxed()
                .flatMap(first -> LongStream.range(first, first + 100)
                        .parallel()
                        .mapToObj(candidate -> Simulation.firstFailure(candidate, 1, sabotage, null))
                        .toList()
                        .stream())
                .flatMap(Optional::stream)
                .filter(failure -> failure.cause() instanceof Violation violation && violation.promise == promise)
                .findFirst()
                .orElseThrow(() -> new AssertionError("No schedule breaks " + promise + " with " + sabotage))
                .seed();
        assertThat(Simulation.firstFailure(seed, 1, Sabotage.NONE, null))
                .as("the same schedule without sabotage")
                .isEmpty();
    }

    private static List<String> traceOfFirstSchedules() {
        List<String> lines = new ArrayList<>();
        Simulation.firstFailure(0, 20, Sabotage.NONE, lines::add);
        return lines;
    }
}
