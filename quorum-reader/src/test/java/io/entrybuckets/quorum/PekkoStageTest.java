package io.entrybuckets.quorum;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.LongStream;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.UniqueKillSwitch;
import org.apache.pekko.stream.javadsl.AsPublisher;
import org.apache.pekko.stream.javadsl.JavaFlowSupport;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** The merge among real threads and real time: its sources are Pekko streams, and it is a stage in another. */
class PekkoStageTest {
    private static final int ELEMENTS = 20_000;
    private static final Duration LIMIT = Duration.ofSeconds(60);
    private static final ActorSystem SYSTEM = ActorSystem.create("merge");

    private record Row(long offset, String text) {}

    @AfterAll
    static void stop() {
        SYSTEM.terminate();
    }

    @Test
    void runsAsAStageInAGraphAndOutvotesALiar() throws Exception {
        OrderedBucketMerge<String, Row> merge = builder().build();
        Quorum<String> quorum = new Quorum<>(Map.of("a", "true", "b", "true", "c", "forged"), 2);

        CompletionStage<List<Row>> rows = Source.single(quorum)
                .concat(Source.never())
                .via(JavaFlowSupport.Flow.fromProcessor(() -> merge))
                .mapConcat(event -> event instanceof MergeEvent.Agreed<Row> row ? List.of(row.element()) : List.of())
                .take(ELEMENTS)
                .runWith(Sink.seq(), SYSTEM);

        assertThat(rows)
                .succeedsWithin(LIMIT)
                .isEqualTo(LongStream.range(0, ELEMENTS)
                        .mapToObj(offset -> new Row(offset, "true"))
                        .toList());
        assertThat(merge.completion()).succeedsWithin(LIMIT);
    }

    @Test
    void stallsByTheClockAndDrainsItsSourcesWhenTheConfigurationsEnd() throws Exception {
        OrderedBucketMerge<String, Row> merge =
                builder().after(41).stallAfter(Duration.ofMillis(50)).build();
        CompletableFuture<List<Quorum<String>>> noMore = new CompletableFuture<>();
        MergeEvent<Row> stall = new MergeEvent.Stall<>(41, Set.of("b"));

        CompletionStage<List<MergeEvent<Row>>> events = Source.single(new Quorum<>(Map.of("a", "true", "b", ""), 2))
                .concat(Source.completionStage(noMore).mapConcat(none -> none))
                .via(JavaFlowSupport.Flow.fromProcessor(() -> merge))
                .wireTap(event -> {
                    if (event.equals(stall)) {
                        noMore.complete(List.of());
                    }
                })
                .runWith(Sink.seq(), SYSTEM);

        assertThat(events).succeedsWithin(LIMIT);
        assertThat(events.toCompletableFuture().join()).contains(stall);
        assertThat(merge.completion()).succeedsWithin(LIMIT);
    }

    private static OrderedBucketMerge.Builder<String, Row> builder() {
        return OrderedBucketMerge.builder(PekkoStageTest::open, Row::offset, Row::text);
    }

    /** Endless rows with one text, or none if that is empty. */
    private static OrderedBucketMerge.Source<Row> open(String name, String text, long afterOffset) {
        Source<Row, ?> rows = text.isEmpty()
                ? Source.<Row>never()
                : Source.fromIterator(() -> LongStream.iterate(afterOffset + 1, offset -> offset + 1)
                        .mapToObj(offset -> new Row(offset, text))
                        .iterator());
        var running = rows.viaMat(KillSwitches.single(), Keep.right())
                .watchTermination(Keep.both())
                .toMat(JavaFlowSupport.Sink.asPublisher(AsPublisher.WITHOUT_FANOUT), Keep.both())
                .run(SYSTEM);
        UniqueKillSwitch killSwitch = running.first().first();
        return new OrderedBucketMerge.Source<>(
                running.second(), killSwitch::shutdown, running.first().second());
    }
}
