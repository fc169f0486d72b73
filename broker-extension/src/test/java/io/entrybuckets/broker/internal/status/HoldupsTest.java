package io.entrybuckets.broker.internal.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.status.Holdups.Stuck;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class HoldupsTest {
    private static final int LEASE = 10_000;
    private static final long MEMBER = 1;
    private static final long RUN = 1;

    private final Holdups holdups = new Holdups(LEASE);

    @Test
    void aConsumerThatKeepsAcknowledgingHasNoStuckMessageHoweverFarBehind() {
        for (int second = 0; second <= 60; second++) {
            report(1, second, second + 100, second * 1_000);
        }

        assertThat(holdups.judge(MEMBER, 7, at(60), 60_000)).isEqualTo(Stuck.NO);
    }

    @Test
    void aMessageIsStuckOnceTheApplicationHasHeldItForALease() {
        report(1, 5, 5, 0);
        report(1, 5, 5, 2 * LEASE);
        assertThat(holdups.judge(MEMBER, 7, at(5), 2 * LEASE)).as("not handed").isEqualTo(Stuck.NO);

        report(1, 5, 6, 3 * LEASE);
        assertThat(holdups.judge(MEMBER, 7, at(5), 5 * LEASE))
                .as("no word since")
                .isEqualTo(Stuck.NO);

        report(2, 5, 6, 5 * LEASE);
        assertThat(holdups.judge(MEMBER, 7, at(5), 5 * LEASE)).isEqualTo(Stuck.YES);
        assertThat(holdups.judge(MEMBER, 7, at(6), 6 * LEASE)).as("behind it").isEqualTo(Stuck.NO);
    }

    @Test
    void aConsumerThatKeepsCrashingNeverMakesItsMessageLookHealthy() {
        for (int start = 0; start < 10; start++) {
            report(start, 5, 5, start * LEASE / 2);
            assertThat(holdups.judge(MEMBER, 7, at(5), start * LEASE / 2 + 1)).isEqualTo(Stuck.UNSURE);
        }
    }

    @Test
    void noAbsenceOfMembersMakesAMessageStuck() {
        report(1, 5, 6, 0);

        assertThat(holdups.judge(null, 7, at(5), 100 * LEASE)).isEqualTo(Stuck.UNSURE);
    }

    @Test
    void theTimeBehindAnotherSegmentOrRunDoesNotCount() {
        report(1, 5, 6, OptionalLong.of(SegmentReport.NO_RUN), 0);
        report(1, 5, 6, OptionalLong.of(RUN + 1), LEASE);
        report(1, 5, 6, OptionalLong.of(RUN + 1), 2 * LEASE);
        assertThat(holdups.judge(MEMBER, 7, at(5), 2 * LEASE)).isEqualTo(Stuck.NO);

        report(1, 5, 6, 3 * LEASE);
        assertThat(holdups.judge(MEMBER, 7, at(5), 3 * LEASE)).isEqualTo(Stuck.NO);

        report(1, 5, 6, 4 * LEASE);
        assertThat(holdups.judge(MEMBER, 7, at(5), 4 * LEASE)).isEqualTo(Stuck.YES);
    }

    @Test
    void aMemberThatDoesNotNameItsOldestLeavesItUnsure() {
        report(1, 5, 6, OptionalLong.empty(), 0);
        report(1, 5, 6, OptionalLong.empty(), LEASE);

        assertThat(holdups.judge(MEMBER, 7, at(5), LEASE)).isEqualTo(Stuck.UNSURE);
    }

    private void report(long session, int acked, int handed, int nowMillis) {
        report(session, acked, handed, OptionalLong.of(RUN), nowMillis);
    }

    private void report(long session, int acked, int handed, OptionalLong oldestRun, int nowMillis) {
        holdups.onReport(
                MEMBER,
                session,
                List.of(new Progress(RUN, Ranges.ALL, Mark.at(at(acked)), Mark.at(at(handed)))),
                oldestRun,
                nowMillis);
    }

    private static Offset at(int entry) {
        return Offset.before(3, entry);
    }
}
