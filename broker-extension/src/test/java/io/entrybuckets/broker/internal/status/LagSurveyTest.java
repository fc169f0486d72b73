package io.entrybuckets.broker.internal.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.entrybuckets.broker.internal.lanes.LaneState;
import io.entrybuckets.broker.internal.lanes.Reason;
import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.wire.KeyReport.Restraint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The log has an entry of 100 messages a second, and one member has acknowledged the whole ring to its end. */
class LagSurveyTest {
    private static final int ENTRIES = 1_000;
    private static final long OWNER = 1;
    private static final LagIndex.Log LOG = new LagIndex.Log() {
        @Override
        public long entriesFrom(Offset offset) {
            return ENTRIES - offset.entry();
        }

        @Override
        public long bytesFrom(Offset offset) {
            return entriesFrom(offset);
        }
    };

    private final LagIndex index = new LagIndex();
    private final List<KeyProgress> keys = new ArrayList<>();
    private Map<Long, Restraint> connected = Map.of(OWNER, Restraint.NONE);
    private Reason reason = Reason.FLOWING;
    private int watermark = ENTRIES;
    private OptionalInt located = OptionalInt.empty();

    LagSurveyTest() {
        index.onReading(at(0));
        for (int i = 0; i < ENTRIES; i++) {
            index.onEntry(new LogEntry<>(at(i), HashRange.ALL, 100, 0, 0, ""), 1_000L * i, 1);
        }
        index.onRead(at(ENTRIES));
    }

    @Test
    void aLaneIsAsLateAsItsOldestKey() {
        behind(7, KeyProgress.Reason.HUNG, 990, 0);
        behind(8, KeyProgress.Reason.SLOW, 999, 0);
        keys.add(KeyProgress.doneTo(9, at(ENTRIES)));

        assertThat(lanes())
                .extracting("watermark", "lagMessages", "lagMillis", "backlogEntries", "keysBehind")
                .containsExactly(tuple(at(990), 2L, 10_000L, 10L, 2));
    }

    @Test
    void aKeyThatHasFailedShowsAsALaneThatRetriesWhileItHasAnOwner() {
        behind(7, KeyProgress.Reason.FAILED, 990, 3);

        assertThat(lanes())
                .extracting("reason", "retry", "lagMillis")
                .containsExactly(
                        tuple(Reason.FLOWING, null, 0L),
                        tuple(Reason.RETRY, new LaneState.Retry(3, 500), 10_000L),
                        tuple(Reason.FLOWING, null, 0L));

        reason = Reason.NO_OWNER;
        assertThat(lanes()).extracting("reason", "lagMessages").containsExactly(tuple(Reason.NO_OWNER, 1L));
    }

    @Test
    void aSealedLaneIsNotDoneWhileAKeyIsBehind() {
        reason = Reason.DONE;
        behind(7, KeyProgress.Reason.HUNG, 990, 0);
        assertThat(lanes()).extracting("reason").containsExactly(Reason.FLOWING);

        connected = Map.of();
        assertThat(lanes()).extracting("reason").containsExactly(Reason.NO_OWNER);
    }

    @Test
    void aLocatedKeyIsNotMadeLateByAnotherWithItsBucketHashUnlessAGateIsShut() {
        behind(0x1_0007, KeyProgress.Reason.FAILED, 990, 3);
        located = OptionalInt.of(0x2_0007);
        assertThat(lanes()).extracting("reason", "lagMessages").containsExactly(tuple(Reason.FLOWING, 0L));

        reason = Reason.DONE;
        assertThat(lanes()).extracting("reason").containsExactly(Reason.DONE, Reason.RETRY, Reason.DONE);
        assertThat(survey().keysBehind(LagSurveyTest::date).worst()).isEmpty();
    }

    @Test
    void anOutageOfManyKeysHasASmallAnswerWithAllItsBacklogAndHidesNoOtherKey() {
        IntStream.range(1, 25_000).forEach(key -> behind(2 * key, KeyProgress.Reason.OUTAGE, 500, 0));
        behind(3, KeyProgress.Reason.FAILED, 900, 1);
        behind(5, KeyProgress.Reason.FAILED, 950, 9);
        behind(7, KeyProgress.Reason.HUNG, 990, 0);

        Snapshot.KeysBehind behind = survey().keysBehind(LagSurveyTest::date);
        assertThat(behind.counts()).containsEntry(KeyProgress.Reason.OUTAGE, 24_999);
        assertThat(behind.worst())
                .hasSize(3 + LagSurvey.MAX_KEYS_PER_REASON)
                .extracting("hash")
                .startsWith(7, 5, 3);
        assertThat(lanes()).hasSizeLessThanOrEqualTo(2 * Attempt.MAX_PER_SEGMENT + 1);
        assertThat(lanes().stream().mapToLong(Snapshot.Lane::lagMessages).sum()).isBetween(49_900L, 50_100L);
    }

    @Test
    void aLaneWaitsForItsOwnerOnlyForItsOwnMessagesAndSaysIfThatHasPaused() {
        reason = Reason.NO_PERMITS;
        connected = Map.of(OWNER, Restraint.PAUSED);
        assertThat(lanes()).extracting("reason", "restraint").containsExactly(tuple(Reason.FLOWING, null));
        behind(7, KeyProgress.Reason.HOT, 900, 0);
        assertThat(lanes()).extracting("reason", "restraint").containsExactly(tuple(Reason.FLOWING, null));

        watermark = 990;
        assertThat(lanes())
                .extracting("reason", "restraint")
                .containsExactly(tuple(Reason.NO_PERMITS, Restraint.PAUSED));
    }

    private void behind(int key, KeyProgress.Reason why, int entry, int attempts) {
        keys.add(new KeyProgress(key, at(entry), Mark.at(at(entry)), why, attempts, 500, null));
    }

    private LagSurvey survey() {
        var lane = new RingMap.Piece<>(HashRange.ALL, new LaneState(OWNER, 0, at(watermark), reason, null));
        return new LagSurvey(new Standing(List.of(lane), keys, reason == Reason.DONE), connected, located, index, LOG);
    }

    private List<Snapshot.Lane> lanes() {
        return survey().lanes(LagSurveyTest::date, LagSurveyTest::date, 5_000);
    }

    private static LagIndex.Lag date(LagIndex.Estimate estimate) {
        return estimate.lag(null, 1_000L * ENTRIES);
    }

    private static Offset at(int entry) {
        return Offset.before(1, entry);
    }
}
