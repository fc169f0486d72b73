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
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.IntUnaryOperator;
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
    void aLocatedKeyIsNotMadeLateByAnotherWithItsBucketHash() {
        behind(0x1_0007, KeyProgress.Reason.FAILED, 990, 3);
        located = OptionalInt.of(0x2_0007);
        assertThat(lanes()).extracting("reason", "lagMessages").containsExactly(tuple(Reason.FLOWING, 0L));

        reason = Reason.DONE;
        assertThat(lanes()).extracting("reason").containsExactly(Reason.DONE);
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

    @Test
    void manyBusyKeysAreCurableUnlessOneConsumerHasAHandlerForEach() {
        IntStream.rangeClosed(1, 100).forEach(key -> behind(key, KeyProgress.Reason.HOT, 500, 0));

        assertThat(lag(census(16, index -> index + 1))).isEqualTo(50_000);
        assertThat(curable(census(16, index -> index + 1))).isBetween(41_000L, 43_000L);
        assertThat(curable(census(100, index -> index + 1))).isLessThan(1_000);
        assertThat(census(16, index -> index + 1).workableKeys()).isEqualTo(100);
    }

    @Test
    void aPoisonKeyCountsWithItsOwnMessagesAndIsNotCurable() {
        behind(1, KeyProgress.Reason.FAILED, 0, 9);
        KeyCensus census = census(16, index -> index + 1);

        assertThat(lag(census)).isEqualTo(1_000);
        assertThat(curable(census)).isZero();
        assertThat(census.workableKeys()).isZero();
    }

    @Test
    void oneKeyThatFillsALaneIsNotCurableAndIsNamed() {
        watermark = 900;
        KeyCensus census = census(1, index -> index < 90 ? 7 : 100 + index);

        assertThat(curable(census)).isBetween(1_000L, 1_100L);
        assertThat(census.hottest().get(0)).extracting("key", "lagMessages").containsExactly("key-7", 9_000L);
    }

    @Test
    void aFewBatchesOfOneKeyEachSayNothingOfHowManyKeysThereAre() {
        watermark = 0;
        KeyTally tally = new KeyTally(standing(), 16);
        for (int entry = 0; entry < ENTRIES; entry += 100) {
            for (int i = 0; i < 100; i++) {
                tally.add(new Offset(at(entry).ledger(), at(entry).entry(), i), entry + 1, "", 100);
            }
        }

        assertThat(tally.census().workableKeys()).isEqualTo(Integer.MAX_VALUE);
        assertThat(curable(tally.census())).isGreaterThan(98_000);
    }

    @Test
    void keysThatTheSampleCannotSeeLimitNoConsumers() {
        KeyTally encrypted = new KeyTally(standing(), 1);
        encrypted.addOpaque();
        var prefetched =
                new SliceProgress(Collections.nCopies(64, at(ENTRIES)), Collections.nCopies(64, 100.0), List.of());

        assertThat(encrypted.census().workableKeys()).isEqualTo(Integer.MAX_VALUE);
        assertThat(new KeyTally(new Standing(standing().lanes(), keys, prefetched), 1)
                        .census()
                        .workableKeys())
                .isEqualTo(Integer.MAX_VALUE);
    }

    @Test
    void nothingIsCurableBehindAGateAPauseOrAnOutage() {
        watermark = 900;
        assertThat(curable(null)).isEqualTo(10_000);
        reason = Reason.GATE;
        assertThat(curable(null)).isZero();
        reason = Reason.TOO_MANY_DELAYED;
        assertThat(curable(null)).isZero();
        reason = Reason.NO_PERMITS;
        connected = Map.of(OWNER, Restraint.PAUSED);
        assertThat(curable(null)).isZero();
        connected = Map.of(OWNER, Restraint.NONE);
        behind(1, KeyProgress.Reason.OUTAGE, 800, 0);
        assertThat(curable(null)).isZero();
        reason = Reason.NO_OWNER;
        connected = Map.of();
        assertThat(curable(null)).as("with nobody to say that it lasts").isEqualTo(10_000);
    }

    /** Samples every tenth entry. A message's key goes by its index there. */
    private KeyCensus census(int handlers, IntUnaryOperator keyAt) {
        KeyTally tally = new KeyTally(standing(), handlers);
        for (int entry = 0; entry < ENTRIES; entry += 10) {
            for (int i = 0; i < 100; i++) {
                tally.add(
                        new Offset(at(entry).ledger(), at(entry).entry(), i),
                        keyAt.applyAsInt(i),
                        "key-" + keyAt.applyAsInt(i),
                        10);
            }
        }
        return tally.census();
    }

    private long lag(KeyCensus census) {
        return survey().lanes(LagSurveyTest::date, LagSurveyTest::date, census, 5_000).stream()
                .mapToLong(Snapshot.Lane::lagMessages)
                .sum();
    }

    private long curable(KeyCensus census) {
        return survey().curable(LagSurveyTest::date, LagSurveyTest::date, census);
    }

    private void behind(int key, KeyProgress.Reason why, int entry, int attempts) {
        keys.add(new KeyProgress(key, at(entry), Mark.at(at(entry)), why, attempts, 500, null));
    }

    private Standing standing() {
        return new Standing(
                List.of(new RingMap.Piece<>(HashRange.ALL, new LaneState(OWNER, 0, at(watermark), reason, null))),
                keys,
                SliceProgress.NONE);
    }

    private LagSurvey survey() {
        return new LagSurvey(standing(), connected, located, index, LOG);
    }

    private List<Snapshot.Lane> lanes() {
        return survey().lanes(LagSurveyTest::date, LagSurveyTest::date, null, 5_000);
    }

    private static LagIndex.Lag date(LagIndex.Estimate estimate) {
        return estimate.lag(null, 1_000L * ENTRIES);
    }

    private static Offset at(int entry) {
        return Offset.before(1, entry);
    }
}
