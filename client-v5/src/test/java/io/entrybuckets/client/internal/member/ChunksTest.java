package io.entrybuckets.client.internal.member;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ChunksTest {
    private static final Ranges OURS = Ranges.of(0, 99);

    private final Chunks<String> chunks = new Chunks<>();
    private final List<String> joined = new ArrayList<>();

    private static Offset entry(long id) {
        return Offset.before(1, id);
    }

    private void add(long entry, String message, int index, int count) {
        Empty<String> empty = new Empty<>(entry(entry), new HashRange(7, 7), 1, 0);
        BiFunction<Offset, List<ByteBuffer>, Batch<String>> join = (first, pieces) -> {
            joined.add(
                    pieces.stream().map(piece -> UTF_8.decode(piece).toString()).collect(Collectors.joining()));
            return empty;
        };
        chunks.add(new Chunk<>(empty, message, index, count, UTF_8.encode(message + index), 0, join), 0);
    }

    private static SegmentNotice notice(boolean sealed, long logEnd, long position) {
        var run = new RunState(5, OURS, Mark.START, Mark.START, entry(position));
        return new SegmentNotice(
                1, 1, 0, 0, 0, Holdings.NONE, List.of(run), Ranges.NONE, sealed, 1, entry(logEnd), null);
    }

    @Test
    void interleavedMessagesHoldTheirRangesAtTheOldestFirstChunk() {
        add(10, "a", 0, 2);
        add(11, "b", 0, 2);
        add(12, "b", 1, 2);
        assertThat(chunks.cap(OURS)).isEqualTo(entry(10));
        assertThat(chunks.cap(Ranges.of(100, 199))).isNull();

        add(13, "a", 1, 2);
        assertThat(chunks.cap(OURS)).isNull();
        assertThat(joined).containsExactly("b0b1", "a0a1");
    }

    @Test
    void chunksSentTwiceAndThoseWithoutABeginningAreSkipped() {
        add(9, "old", 1, 2);
        add(10, "a", 0, 3);
        add(11, "a", 1, 3);
        add(12, "a", 1, 3);
        add(13, "a", 2, 3);
        assertThat(joined).containsExactly("a0a1a2");
    }

    @Test
    void messageIsGivenUpOnlyOnceTheRunHasPassedWhereItsNextChunkWasDue() {
        add(10, "a", 0, 2);

        assertThat(chunks.abandon(notice(false, 12, 12), Chunks.ABANDON_AFTER_MILLIS - 1))
                .isFalse();
        assertThat(chunks.abandon(notice(false, 50, 12), 10 * Chunks.ABANDON_AFTER_MILLIS))
                .isFalse();
        assertThat(chunks.abandon(notice(false, 90, 50), 10 * Chunks.ABANDON_AFTER_MILLIS))
                .isTrue();
        assertThat(chunks.cap(OURS)).isNull();
    }

    @Test
    void sealedSegmentGetsNoMoreChunks() {
        add(10, "a", 0, 2);
        assertThat(chunks.abandon(notice(true, 11, 11), 0)).isTrue();
    }
}
