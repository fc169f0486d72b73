package io.entrybuckets.broker.internal.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.status.LagIndex.Lag;
import io.entrybuckets.broker.internal.status.LagIndex.Sample;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LagIndexTest {
    private static final int MESSAGE_BYTES = 100;

    /** A log of one ledger, and an index of the part that has been read. */
    private static final class Fixture implements LagIndex.Log {
        record Written(int bucket, int messages, long millis) {}

        final List<Written> log = new ArrayList<>();
        final LagIndex index = new LagIndex();
        long nowMillis = 1_000_000;

        void write(int bucket, int messages, long afterMillis) {
            nowMillis += afterMillis;
            log.add(new Written(bucket, messages, nowMillis));
        }

        int read(int from, int to) {
            int fresh = 0;
            index.onReading(at(from));
            for (int i = from; i < to; i++) {
                Written entry = log.get(i);
                var seen = new LogEntry<>(at(i), bucket(entry.bucket), entry.messages, 0, 0, "");
                fresh += index.onEntry(seen, entry.millis, entry.messages * MESSAGE_BYTES) ? 1 : 0;
            }
            index.onRead(at(to));
            return fresh;
        }

        Lag lag(int bucket, Offset watermark) {
            LagIndex.Estimate estimate = index.estimate(bucket(bucket), watermark, this);
            Written dating = estimate.undated() == null
                    ? null
                    : log.get((int) estimate.undated().entry());
            return estimate.lag(
                    dating == null ? null : new Sample(dating.millis, dating.messages, dating.messages * MESSAGE_BYTES),
                    nowMillis);
        }

        Lag truth(int bucket, int watermark) {
            List<Written> own = log.stream()
                    .skip(watermark)
                    .filter(entry -> entry.bucket == bucket)
                    .toList();
            return new Lag(
                    own.stream().mapToLong(Written::messages).sum(),
                    own.isEmpty() ? 0 : nowMillis - own.get(0).millis,
                    log.size() - watermark);
        }

        @Override
        public long entriesFrom(Offset offset) {
            return log.size() - offset.entry();
        }

        @Override
        public long bytesFrom(Offset offset) {
            return log.stream()
                            .skip(offset.entry())
                            .mapToLong(Written::messages)
                            .sum()
                    * MESSAGE_BYTES;
        }
    }

    private final Fixture segment = new Fixture();

    @Test
    void aShortBacklogIsCountedExactly() {
        for (int seed = 0; seed < 50; seed++) {
            Random random = new Random(seed);
            Fixture fresh = new Fixture();
            for (int i = 0; i < 200; i++) {
                fresh.write(random.nextInt(4), 1 + random.nextInt(500), random.nextInt(1 << random.nextInt(12)));
            }
            fresh.read(0, fresh.log.size());
            for (int watermark = 0; watermark <= fresh.log.size(); watermark++) {
                int bucket = random.nextInt(4);
                assertThat(fresh.lag(bucket, at(watermark)))
                        .as("seed %d", seed)
                        .isEqualTo(fresh.truth(bucket, watermark));
            }
        }
    }

    @Test
    void aLaneThatKeepsUpIsCountedExactlyBesideOneThatIsFarBehind() {
        Random random = new Random(1);
        for (int i = 0; i < 5_000; i++) {
            segment.write(i % 4, random.nextInt(50) == 0 ? 1_000 : 1, random.nextInt(2));
            segment.read(i, i + 1);
            int watermark = Math.max(0, i - random.nextInt(45));
            assertThat(segment.lag(1, at(watermark))).isEqualTo(segment.truth(1, watermark));
        }
    }

    @Test
    void aLongBacklogFitsTheLimitAndIsRightWithinATenth() {
        for (int seed = 0; seed < 5; seed++) {
            Random random = new Random(seed);
            Fixture fresh = new Fixture();
            for (int i = 0; i < 100_000; i++) {
                // Bucket 0 is hot, and half way the batches grow tenfold.
                fresh.write(
                        Math.max(0, random.nextInt(-2, 4)),
                        1 + random.nextInt(i < 50_000 ? 20 : 200),
                        random.nextInt(40));
            }
            fresh.read(0, fresh.log.size());
            assertThat(fresh.index.size()).isEqualTo(LagIndex.MAX_SPANS);
            for (int behind = 2_000; behind <= 100_000; behind += behind / 2) {
                int bucket = random.nextInt(4);
                Lag lag = fresh.lag(bucket, at(100_000 - behind));
                Lag truth = fresh.truth(bucket, 100_000 - behind);
                assertThat(lag.messages()).as("seed %d", seed).isCloseTo(truth.messages(), withinPercentage(10));
                assertThat(lag.millis()).as("seed %d", seed).isCloseTo(truth.millis(), withinPercentage(10));
            }
        }
    }

    @Test
    void aQuietHourIsNotChargedToTheMessagesAfterIt() {
        for (int i = 0; i < 20_000; i++) {
            segment.write(0, 10, i == 10_000 ? 3_600_000 : 10);
        }
        segment.read(0, 20_000);

        assertThat(segment.lag(0, at(10_001)).millis()).isCloseTo(100_000, withinPercentage(10));
        assertThat(segment.lag(0, at(9_999)).millis()).isCloseTo(3_700_000, withinPercentage(10));
    }

    @Test
    void aLaneWithoutMessagesHasNoLagHoweverOldItsWatermark() {
        for (int i = 0; i < 1_000; i++) {
            segment.write(0, 10, 1_000);
        }
        segment.read(0, 1_000);

        assertThat(segment.lag(1, at(0))).isEqualTo(new Lag(0, 0L, 1_000));
    }

    @Test
    void whatIsAcknowledgedOfABatchIsNotLag() {
        segment.write(0, 100, 0);
        segment.write(1, 100, 0);
        segment.read(0, 2);

        assertThat(segment.lag(0, new Offset(7, 0, 30)).messages()).isEqualTo(70);
        assertThat(segment.lag(1, new Offset(7, 0, 30)).messages()).isEqualTo(100);
    }

    @Test
    void whatWasNeverReadIsEstimatedFromItsSizeAndTheKeysThatWere() {
        for (int i = 0; i < 9_000; i++) {
            segment.write(i % 10 < 7 ? 0 : 1, i < 4_000 ? 10 : 300, 10);
        }
        segment.read(0, 10);
        segment.read(3_000, 4_000);

        for (int watermark : new int[] {20, 3_500, 4_000, 8_000}) {
            Lag lag = segment.lag(0, at(watermark));
            assertThat(lag.messages()).isCloseTo(segment.truth(0, watermark).messages(), withinPercentage(5));
            assertThat(lag.millis()).isCloseTo(segment.truth(0, watermark).millis(), withinPercentage(1));
        }
    }

    @Test
    void withNothingReadOneSampleGivesTheAgeAndAnEvenShare() {
        for (int i = 0; i < 400; i++) {
            segment.write(i % 4, 50, 1_000);
        }

        assertThat(segment.lag(0, at(0))).isEqualTo(segment.truth(0, 0));
        assertThat(segment.index
                        .estimate(bucket(0), at(0), segment)
                        .lag(null, 0)
                        .millis())
                .isNull();
    }

    @Test
    void anEntryThatIsReadAgainCountsOnceUntilItIsAcknowledged() {
        for (int i = 0; i < 20; i++) {
            segment.write(0, 10, 1_000);
        }
        segment.read(0, 15);

        assertThat(segment.read(5, 20)).isEqualTo(5);
        segment.index.trim(at(12));
        assertThat(segment.index.size()).isEqualTo(8);
        assertThat(segment.lag(0, at(12))).isEqualTo(segment.truth(0, 12));
        assertThat(segment.read(0, 20)).as("after a seek").isEqualTo(20);
    }

    private static Offset at(int entry) {
        return Offset.before(7, entry);
    }

    private static HashRange bucket(int number) {
        return new HashRange(number * 0x4000, number * 0x4000 + 0x3fff);
    }
}
