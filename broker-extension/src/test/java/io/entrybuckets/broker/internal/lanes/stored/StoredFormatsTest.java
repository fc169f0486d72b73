package io.entrybuckets.broker.internal.lanes.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** What is stored with a cursor must open in every later release, and a client can seed it with anything. */
class StoredFormatsTest {
    private static final Watermarks WATERMARKS = new Watermarks(
            77,
            List.of(
                    new RingMap.Piece<>(new HashRange(0, 0x7fff), Mark.at(new Offset(12, 345, 6))),
                    new RingMap.Piece<>(new HashRange(0x8000, 0xffff), Mark.at(Offset.before(13, 0)))));
    private static final StoredOwners OWNERS = new StoredOwners(
            900,
            List.of(
                    new StoredOwners.Owner(-5, 80, Ranges.of(0, 0x3fff)),
                    new StoredOwners.Owner(7, 81, Ranges.of(0x8000, 0xffff))));

    @Test
    void versionOneOpens() throws MalformedException {
        assertThat(Watermarks.decode("CAEQTRoLCAASBwgMENkCGAYaCgiAgAISBAgNEAA="))
                .isEqualTo(WATERMARKS);
        assertThat(StoredOwners.decode("CAEQhAcaEgn7/////////xBQGgUIABD/fxoVCQcAAAAAAAAAEFEaCAiAgAIQ//8D"))
                .isEqualTo(OWNERS);
    }

    @Test
    void whatIsWrittenReadsBack() throws MalformedException {
        assertThat(Watermarks.decode(WATERMARKS.encode())).isEqualTo(WATERMARKS);
        assertThat(StoredOwners.decode(OWNERS.encode())).isEqualTo(OWNERS);
    }

    @Test
    void retriesAndOpenTransactionsReadBack() throws MalformedException {
        Offset failed = new Offset(12, 345, 6);
        Watermarks busy = new Watermarks(
                77,
                WATERMARKS.lanes(),
                List.of(new Watermarks.Wait(new Attempt(9, failed, 2), 1_800_000_000_000L, 500)),
                List.of(new Watermarks.Pending(
                        new TransactionId(1, 2),
                        -5,
                        3,
                        List.of(new Watermarks.Part(Ranges.of(10, 20), new Mark(Offset.before(11, 0), failed))),
                        List.of())),
                StoredKeys.NONE,
                Ranges.NONE);

        assertThat(Watermarks.decode(busy.encode())).isEqualTo(busy);
    }

    @Test
    void theMostLanesThatASegmentCanHaveAreStoredExactly() throws MalformedException {
        RingMap<Mark> exact = new RingMap<>(Mark.START);
        Random random = new Random(1);
        for (int start = 0; start <= HashRange.MAX_HASH; start += 8) {
            exact.put(new HashRange(start, start + 7), Mark.at(Offset.before(1_000_000, random.nextInt(1_000_000))));
        }

        Map<String, Long> stored = new HashMap<>(MarkProperties.of(new Watermarks(1, exact.pieces())));

        assertThat(MarkProperties.read(stored).lanes()).isEqualTo(exact.pieces());
        assertThat(stored.keySet()).hasSizeBetween(2, 8).allMatch(name -> name.length() < 50_000);
        String last = "entry-buckets.watermarks." + (stored.size() - 1);
        stored.keySet().removeIf(name -> name.startsWith(last));
        assertThatThrownBy(() -> MarkProperties.read(stored)).hasMessageContaining("a piece is missing");
    }

    @Test
    void damagedRecordEitherOpensWholeOrIsRefused() {
        int refused = 0;
        for (int seed = 0; seed < 5_000; seed++) {
            try {
                Watermarks opened = Watermarks.decode(damage(WATERMARKS.encode(), seed));
                int covered = opened.lanes().stream()
                        .mapToInt(lane -> lane.range().width())
                        .sum();
                assertThat(covered).as("seed %d", seed).isEqualTo(HashRange.ALL.width());
                StoredOwners.decode(damage(OWNERS.encode(), seed));
            } catch (MalformedException expected) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 4_999);
    }

    private static String damage(String text, int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        byte[] bytes = Base64.getDecoder().decode(text);
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
        return Base64.getEncoder().encodeToString(bytes);
    }
}
