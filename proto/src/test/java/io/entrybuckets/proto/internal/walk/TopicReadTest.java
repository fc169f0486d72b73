package io.entrybuckets.proto.internal.walk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Layout;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Loss;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.ReadRefusal.Kind;
import io.entrybuckets.proto.internal.reads.Token;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.junit.jupiter.api.Test;

class TopicReadTest {
    private static final Layout BEFORE = Layout.of(1, List.of(segment(0, false)));
    private static final Layout AFTER = Layout.of(2, List.of(segment(0, true), segment(1, false, 0L)));

    private final Map<Long, Supplier<LogAnswer>> answers = new HashMap<>();
    private final Map<Long, LogRequest> asked = new HashMap<>();

    private Level level = Level.AT_LEAST;

    private static Layout.Segment segment(long id, boolean sealed, Long... parents) {
        return new Layout.Segment(id, HashRange.ALL, sealed, List.of(parents), List.of(HashRange.ALL));
    }

    private void holds(long segment, Layout known, String value, long publishMillis) {
        byte[] metadata = new MessageMetadata()
                .setProducerName("p")
                .setSequenceId(0)
                .setPublishTime(publishMillis)
                .toByteArray();
        StoredMessage message = value == null
                ? null
                : new StoredMessage(Offset.before(segment, 0), metadata, null, value.getBytes(UTF_8));
        answers.put(segment, () -> new LogAnswer("t", Offset.before(segment, 9), known.epoch(), message, Loss.NONE));
    }

    private void mayHaveDropped(long segment, Layout known) {
        droppedBefore(100, segment, known);
    }

    private void droppedBefore(long ledger, long segment, Layout known) {
        answers.put(
                segment, () -> new LogAnswer("t", Offset.before(ledger, 9), known.epoch(), null, Loss.before(ledger)));
    }

    private void assertRefused(Layout layout, Kind kind) {
        assertThatThrownBy(() -> get(layout, layout, null))
                .cause()
                .extracting("kind")
                .isEqualTo(kind);
    }

    private TopicRead.Outcome get(Layout cached, Layout fresh, Token token) {
        TopicLogs logs = new TopicLogs() {
            @Override
            public CompletableFuture<Layout> layout(boolean refresh) {
                return CompletableFuture.completedFuture(refresh ? fresh : cached);
            }

            @Override
            public CompletableFuture<LogAnswer> ask(long segment, LogRequest request) {
                asked.put(segment, request);
                return CompletableFuture.supplyAsync(answers.get(segment), Runnable::run);
            }
        };
        return TopicRead.start(logs, "t", new TopicRead.Wish(new Query.Key("k"), null, level, token, 60_000))
                .join();
    }

    private static List<String> values(TopicRead.Outcome outcome) {
        return outcome.messages().values().stream()
                .map(message -> new String(message.value(), UTF_8))
                .toList();
    }

    @Test
    void parentsWordIsNotTakenOnceItsBrokerKnowsOfChildren() {
        holds(0, AFTER, "old", 1);
        holds(1, AFTER, "new", 2);
        assertThat(values(get(BEFORE, AFTER, null))).containsExactly("new");
    }

    @Test
    void tokenOfAChildIsNotAnsweredFromAParentThatKnowsNoBetter() {
        holds(0, BEFORE, "old", 1);
        holds(1, AFTER, "new", 2);
        assertThat(values(get(BEFORE, AFTER, new Token("t", new TreeMap<>(Map.of(1L, Offset.before(1, 1)))))))
                .containsExactly("new");
    }

    @Test
    void keyIsFollowedIntoAParentThatMustHaveEveryWriteAndTheTokenNamesOnlyTheChild() {
        holds(0, AFTER, "old", 1);
        holds(1, AFTER, null, 0);
        TopicRead.Outcome outcome = get(AFTER, AFTER, null);
        assertThat(values(outcome)).containsExactly("old");
        assertThat(asked.get(0L).wantsEveryWrite()).isTrue();
        assertThat(asked.get(1L).wantsEveryWrite()).isFalse();
        assertThat(outcome.token().ends()).containsOnlyKeys(1L);
    }

    @Test
    void tombstoneInAChildHidesTheParentsValue() {
        holds(0, AFTER, "old", 1);
        holds(1, AFTER, "", 2);
        assertThat(values(get(AFTER, AFTER, null))).isEmpty();
    }

    @Test
    void childThatMayHaveDroppedAMessageMattersOnlyIfAnAncestorHasOne() {
        mayHaveDropped(1, AFTER);
        holds(0, AFTER, null, 0);
        assertThat(values(get(AFTER, AFTER, null))).isEmpty();
        holds(0, AFTER, "old", 1);
        for (Level each : Level.values()) {
            level = each;
            assertRefused(AFTER, Kind.DROPPED);
        }
    }

    @Test
    void ancestorIsNotTakenAcrossAPrunedSegment() {
        Layout pruned = Layout.of(4, List.of(segment(0, true), segment(2, false)));
        holds(0, pruned, "old", 1);
        holds(2, pruned, null, 0);
        assertRefused(pruned, Kind.DROPPED);
    }

    @Test
    void partitionIsNotTakenIfAnyOtherMayHaveDroppedANewerMessage() {
        Layout many = Layout.classic(8);
        for (long holder = 0; holder < 8; holder++) {
            for (long step = 1; step < 8; step++) {
                LongStream.range(0, 8).forEach(partition -> holds(partition, many, null, 0));
                holds(holder, many, "old", 1);
                assertThat(values(get(many, many, null))).containsExactly("old");
                mayHaveDropped((holder + step) % 8, many);
                assertRefused(many, Kind.DROPPED);
            }
        }
    }

    @Test
    void lossBeforeTheMessagesLedgerWasMadeDoesNotMatter() {
        Layout two = Layout.classic(2);
        holds(1, two, "in ledger 1", 1);
        droppedBefore(1, 0, two);
        assertThat(values(get(two, two, null))).containsExactly("in ledger 1");
        droppedBefore(2, 0, two);
        assertRefused(two, Kind.DROPPED);
    }

    @Test
    void lossBeforeTheMessageWasWrittenDoesNotMatterWhateverItsProducersClockSays() {
        Layout two = Layout.classic(2);
        LogAnswer remade = new LogAnswer("t", Offset.START, two.epoch(), null, new Loss(100, 20));
        answers.put(0L, () -> ReadCodec.decodeAnswer(ReadCodec.encode(remade)));
        holds(1, two, "from a fast clock", 1_000);
        assertRefused(two, Kind.DROPPED);

        holds(1, two, "later", 1);
        LogAnswer later = new LogAnswer(
                "t", Offset.START, two.epoch(), answers.get(1L).get().message(), Loss.NONE, 21);
        answers.put(1L, () -> ReadCodec.decodeAnswer(ReadCodec.encode(later)));
        assertThat(values(get(two, two, null))).containsExactly("later");
    }

    @Test
    void partitionIsNotTakenOnceAnotherHasBeenPruned() {
        Layout whole = migrated(3, 0L, 1L, 2L);
        LongStream.range(0, 4).forEach(segment -> holds(segment, whole, null, 0));
        holds(1, whole, "old", 1);
        assertThat(values(get(whole, whole, null))).containsExactly("old");
        assertRefused(migrated(3, 1L, 2L), Kind.DROPPED);
        assertRefused(migrated(3, 0L, 1L), Kind.DROPPED);
    }

    private static Layout migrated(long child, Long... partitionsLeft) {
        List<Layout.Segment> segments = Stream.concat(
                        Stream.of(partitionsLeft).map(id -> segment(id, true)),
                        Stream.of(segment(child, false, partitionsLeft)))
                .toList();
        return Layout.of(1, segments, partitionsLeft[partitionsLeft.length - 1] + 1);
    }

    @Test
    void strictLevelNeedsEveryPartitionsWord() {
        Layout two = Layout.classic(2);
        holds(0, two, "later by its clock", 20);
        answers.put(1L, () -> {
            throw new ReadRefusal(Kind.SCAN_LIMIT, "too far", 19);
        });
        assertRefused(two, Kind.SCAN_LIMIT);
    }

    @Test
    void partitionThatGaveUpCountsOnlyIfItMayHoldALaterMessage() {
        level = Level.EVENTUAL;
        Layout three = Layout.classic(3);
        holds(0, three, "later", 20);
        holds(1, three, "earlier", 10);
        answers.put(2L, () -> {
            throw new ReadRefusal(Kind.SCAN_LIMIT, "too far", 19);
        });
        assertThat(values(get(three, three, null))).containsExactly("later");

        answers.put(2L, () -> {
            throw new ReadRefusal(Kind.SCAN_LIMIT, "too far", 21);
        });
        assertThatThrownBy(() -> get(three, three, null)).hasMessageContaining("too far");
    }
}
