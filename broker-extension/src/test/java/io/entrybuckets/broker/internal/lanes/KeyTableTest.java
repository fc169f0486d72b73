package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.entrybuckets.broker.internal.lanes.history.Cause;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** What the dispatcher does for keys that are behind their lanes. */
class KeyTableTest extends EngineRig {
    private static final int KEY = 0x30005;

    private static KeyProgress waitingAt(int key, int entry) {
        return new KeyProgress(key, at(entry), Mark.at(at(entry)), KeyProgress.Reason.FAILED, 2, 5_000, null);
    }

    /** Returns a consumer that has acknowledged four entries, but for a key that waits at the second. */
    private Consumer withAKeyBehind() {
        Consumer consumer = new Consumer(1, Ranges.ALL);
        publish(LOW, LOW, HIGH, LOW);
        runStorage();
        consumer.list(4, waitingAt(KEY, 1));
        pass(INTERVAL_MILLIS);
        runStorage();
        return consumer;
    }

    private Watermarks stored() {
        return watermarkWrites.get(watermarkWrites.size() - 1);
    }

    @Test
    void keyIsStoredWithTheWatermarksAndHoldsTheFloor() throws MalformedException {
        withAKeyBehind();

        Watermarks loaded = Watermarks.decode(stored().encode());

        assertThat(loaded.floor()).isEqualTo(at(1));
        assertThat(loaded.keys().at(2_000)).containsExactly(waitingAt(KEY, 1).dueAt(3_000));
    }

    @Test
    void sweepSendsOnlyItsRangesAndMovesNoLane() {
        Consumer consumer = withAKeyBehind();
        consumer.got.clear();

        dispatcher.sweep(1, new Sweep(1, Ranges.of(5, 5), at(1), at(4)));
        pass(0);
        runStorage();

        assertThat(consumer.got).containsExactly(1L, 3L);
        assertThat(consumer.swept).isEqualTo(at(4));
        assertThat(stored().floor()).isEqualTo(at(1));
    }

    @Test
    void consumerThatFollowsNoKeysStartsAtTheEarliestOnceThatIsStored() {
        withAKeyBehind();
        dispatcher.leave(1, Cause.LEFT, now);
        runStorage();
        Consumer earlier = new Consumer(2, Ranges.NONE);
        earlier.followsKeys = false;

        earlier.claim(Ranges.ALL);
        while (storingOwners) {
            endOwnersWrite(true);
        }
        assertThat(dispatcher.runsOf(2)).isEmpty();
        runStorage();

        assertThat(earlier.got).containsExactly(1L, 2L, 3L);
        assertThat(stored().keys().isEmpty()).isTrue();
    }

    @Test
    void sealedSegmentFinishesForEveryHashButTheKeys() {
        Consumer consumer = withAKeyBehind();
        dispatcher.onSealed(now);
        runStorage();
        assertThat(dispatcher.finished()).isEqualTo(Ranges.ALL.minus(Ranges.of(5, 5)));

        consumer.list(4, KeyProgress.doneTo(KEY, at(4)));
        pass(10);
        runStorage();

        assertThat(dispatcher.finished()).isEqualTo(Ranges.ALL);
        assertThat(stored().floor()).isEqualTo(at(4));
    }

    @Test
    void skipOutlivesAReportThatHasNotHeardOfIt() {
        Consumer consumer = withAKeyBehind();

        assertThat(dispatcher.onSkipBehind(KEY, at(1), at(2), now)).isTrue();
        consumer.list(4, waitingAt(KEY, 1));

        assertThat(dispatcher.keysIn(Ranges.ALL, now))
                .extracting(KeyProgress::furthest, KeyProgress::attempts)
                .containsExactly(tuple(at(2), 0));
        assertThat(dispatcher.onSkipBehind(KEY, at(1), at(2), now)).isFalse();
    }

    @Test
    void tenThousandKeysThatKeepChangingAreWrittenAtUnder100KilobytesASecond() {
        Consumer consumer = new Consumer(1, Ranges.ALL);
        publish(Collections.nCopies(3_000, LOW).toArray(Ranges[]::new));
        runStorage();
        consumer.room = Outlet.Room.NONE;
        Random random = new Random(1);
        List<KeyProgress> keys = random.ints(10_000)
                .mapToObj(key -> {
                    Offset point = new Offset(1, random.nextInt(3_000), random.nextInt(1_000));
                    return new KeyProgress(
                            key, point, Mark.at(point), KeyProgress.Reason.FAILED, 1 + random.nextInt(9), 0, null);
                })
                .toList();
        watermarkWrites.clear();

        consumer.list(3_000, keys.toArray(KeyProgress[]::new));
        for (int tenth = 0; tenth < 200; tenth++) {
            consumer.list(
                    3_000,
                    keys.stream()
                            .filter(key -> random.nextInt(10) == 0)
                            .map(key -> key.dueAt(random.nextInt(60_000)))
                            .toArray(KeyProgress[]::new));
            pass(100);
            runStorage();
        }

        assertThat(stored().keys().at(0)).hasSizeGreaterThan(9_990);
        assertThat(watermarkWrites.stream()
                                .mapToLong(written -> written.encode().length())
                                .sum()
                        / 20)
                .isBetween(10_000L, 100_000L);
    }
}
