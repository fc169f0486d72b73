package io.entrybuckets.quorum;

import static io.entrybuckets.quorum.Rig.item;
import static io.entrybuckets.quorum.Rig.quorum;
import static io.entrybuckets.quorum.internal.merge.MergeState.TICKS_PER_STALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.entrybuckets.quorum.MergeEvent.Agreed;
import io.entrybuckets.quorum.MergeEvent.Configured;
import io.entrybuckets.quorum.MergeEvent.Deadlock;
import io.entrybuckets.quorum.MergeEvent.Divergence;
import io.entrybuckets.quorum.MergeEvent.SourceEnded;
import io.entrybuckets.quorum.MergeEvent.Stall;
import io.entrybuckets.quorum.MergeEvent.Unchecked;
import io.entrybuckets.quorum.Rig.Item;
import io.entrybuckets.quorum.Rig.Opened;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderedBucketMergeTest {
    private static final int LOOK_AHEAD = 4;
    private static final int CONTROL_EVENTS = 3;
    private static final int HISTORY = 5;
    private static final Set<String> A = Set.of("a");
    private static final Set<String> C = Set.of("c");
    private static final Set<String> AB = Set.of("a", "b");

    private final Rig rig = new Rig(LOOK_AHEAD, CONTROL_EVENTS, HISTORY);

    private void run(Quorum<Integer> quorum) {
        rig.subscription.request(Long.MAX_VALUE);
        rig.configurations.send(quorum);
        rig.take();
    }

    private void send(String names, long offset, String value) {
        names.chars().forEach(name -> rig.source(Character.toString(name)).send(item(offset, value)));
    }

    private static Agreed<Item> agreed(String names, long offset, String value) {
        return new Agreed<>(
                offset,
                names.chars().boxed().collect(Collectors.toMap(Character::toString, name -> item(offset, value))));
    }

    @Test
    void emitsEachSourcesElementOnceTheThresholdAgreesAndDropsTheRest() {
        run(quorum(2, "a", "b", "c"));
        Item fromA = new Item(7, "x", "signed by a");
        Item fromB = new Item(7, "x", "signed by b");
        rig.source("a").send(fromA);
        assertThat(rig.events).isEmpty();
        rig.source("b").send(fromB);
        send("c", 7, "x");
        assertThat(rig.events).containsExactly(new Agreed<>(7, Map.of("a", fromA, "b", fromB)));
    }

    @Test
    void sourceCountsOnceHoweverOftenItRepeatsItself() {
        run(quorum(2, "a", "b", "c"));
        send("aaa", 0, "x");
        assertThat(rig.events).isEmpty();
        send("bb", 0, "x");
        assertThat(rig.events).containsExactly(agreed("ab", 0, "x"));
    }

    @Test
    void liarCannotMakeItSkipByAgreeingOnALaterElement() {
        run(quorum(2, "a", "b", "c"));
        send("a", 0, "x");
        send("ac", 1, "y");
        assertThat(rig.events).isEmpty();
        send("b", 0, "x");
        assertThat(rig.events)
                .containsExactly(new Divergence<>(0, List.of(AB), C), agreed("ab", 0, "x"), agreed("ac", 1, "y"));
    }

    @Test
    void looksAheadABoundedAmountSoBackpressureReachesEverySource() {
        rig.configurations.send(quorum(1, "a", "b"));
        LongStream.range(0, 100).forEach(offset -> send("ab", offset, "x"));
        assertThat(rig.opened).allMatch(source -> source.script().sent == LOOK_AHEAD);

        rig.subscription.request(11);
        assertThat(rig.agreed()).hasSize(10);
        assertThat(rig.opened).allMatch(source -> source.script().sent <= 10 + LOOK_AHEAD);
    }

    @Test
    void sourceThatIsAheadWaitsForTheOthers() {
        run(quorum(2, "a", "b"));
        LongStream.range(0, 100).forEach(offset -> send("a", offset, "x"));
        assertThat(rig.source("a").sent).isBetween(1L, LOOK_AHEAD + 1L);
    }

    @Test
    void newConfigurationStopsOpensAndReopensSourcesAtOnce() {
        rig.subscription.request(2);
        rig.configurations.send(quorum(2, "a", "b", "c"));
        send("ab", 5, "x");

        rig.configurations.send(new Quorum<>(Map.of("a", 1, "b", 2, "d", 1), 2));

        assertThat(rig.opened)
                .extracting(Opened::name, Opened::version, Opened::afterOffset, source -> source.script().stops)
                .containsExactly(
                        tuple("a", 1, -1L, 0),
                        tuple("b", 1, -1L, 1),
                        tuple("c", 1, -1L, 1),
                        tuple("b", 2, 5L, 0),
                        tuple("d", 1, 5L, 0));
    }

    @Test
    void voteOfAReplacedSourceNoLongerCounts() {
        run(quorum(2, "a", "b"));
        send("b", 0, "x");
        rig.configurations.send(new Quorum<>(Map.of("a", 1, "b", 2), 2));
        send("a", 0, "x");
        assertThat(rig.agreed()).isEmpty();
        send("b", 0, "x");
        assertThat(rig.agreed()).containsExactly(item(0, "x"));
    }

    @Test
    void lowerThresholdReleasesWaitingElementsInOffsetOrder() {
        run(quorum(3, "a", "b", "c"));
        send("a", 2, "z");
        send("b", 0, "x");
        send("b", 1, "y");
        rig.take();
        rig.configurations.send(quorum(1, "a", "b", "c"));
        assertThat(rig.events).startsWith(new Configured<>(Set.of("a", "b", "c"), 1, -1));
        assertThat(rig.agreed()).containsExactly(item(0, "x"), item(1, "y"), item(2, "z"));
    }

    @Test
    void controlEventsComeInOrderWithTheElements() {
        RuntimeException crash = new RuntimeException("crash");
        rig.configurations.send(quorum(1, "a", "b", "c"));
        send("a", 0, "x");
        rig.source("a").complete();
        rig.subscription.request(Long.MAX_VALUE);
        rig.source("b").fail(crash);
        rig.configurations.send(quorum(1, "c"));
        send("c", 0, "x");
        send("c", 1, "y");
        assertThat(rig.events)
                .containsExactly(
                        new Configured<>(Set.of("a", "b", "c"), 1, -1),
                        agreed("a", 0, "x"),
                        new SourceEnded<>("a", Optional.empty()),
                        new SourceEnded<>("b", Optional.of(crash)),
                        new Configured<>(C, 1, 0),
                        agreed("c", 1, "y"));
    }

    @Test
    void pullsNoConfigurationWhileTheControlBufferIsFull() {
        IntStream.range(0, 10).forEach(number -> rig.configurations.send(quorum(1, "source" + number)));
        assertThat(rig.configurations.sent).isEqualTo(CONTROL_EVENTS);
        rig.subscription.request(2);
        assertThat(rig.configurations.sent).isEqualTo(CONTROL_EVENTS + 2);
    }

    @Test
    void stoppedSourceIsSignalledAndDrainedButNotCancelled() {
        rig.configurations.send(quorum(1, "a"), quorum(1, "b"));
        LongStream.range(0, 100).forEach(offset -> send("a", offset, "x"));
        rig.source("a").complete();
        rig.subscription.request(Long.MAX_VALUE);

        assertThat(rig.source("a").stops).isOne();
        assertThat(rig.source("a").sent).isEqualTo(100);
        assertThat(rig.source("a").cancelled).isFalse();
        assertThat(rig.events).hasSize(2).allMatch(Configured.class::isInstance);
    }

    @Test
    void endOfTheConfigurationsStopsAllSourcesAndEndsTheOutput() {
        run(quorum(1, "a", "b"));
        rig.configurations.complete();
        assertThat(rig.completed).isTrue();
        assertThat(rig.opened).allMatch(source -> source.script().stops == 1 && !source.script().cancelled);
    }

    @Test
    void failureOfTheConfigurationsStopsAllSourcesAndFailsTheOutput() {
        RuntimeException cause = new RuntimeException("no more");
        rig.configurations.send(quorum(1, "a", "b"));
        rig.configurations.fail(cause);
        assertThat(rig.failure).isSameAs(cause);
        assertThat(rig.opened).allMatch(source -> source.script().stops == 1 && !source.script().cancelled);
    }

    @Test
    void completionWaitsForEverySourceEverOpenedAndItsOwnFuture() {
        run(quorum(1, "a"));
        rig.configurations.send(quorum(1, "b"));
        rig.configurations.complete();
        List<Runnable> steps = List.of(
                () -> rig.source("b").done.complete(null),
                () -> rig.source("b").complete(),
                () -> rig.source("a").fail(new RuntimeException()),
                () -> rig.source("a").done.completeExceptionally(new RuntimeException()));
        for (Runnable step : steps) {
            assertThat(rig.isFinished()).isFalse();
            step.run();
        }
        assertThat(rig.merge.completion()).isCompleted();
    }

    @Test
    void cancelCancelsEverythingWithoutDraining() {
        run(quorum(1, "a"));
        rig.configurations.send(quorum(1, "b"));
        rig.subscription.cancel();
        send("ab", 0, "x");

        assertThat(rig.configurations.cancelled).isTrue();
        assertThat(rig.opened).allMatch(source -> source.script().cancelled && source.script().sent == 0);
        assertThat(rig.isFinished()).isFalse();
        rig.opened.forEach(source -> source.script().done.complete(null));
        assertThat(rig.merge.completion()).isCompleted();
    }

    @Test
    void divergenceNamesTheOffsetAndTheSourcesOnEachSide() {
        run(quorum(2, "a", "b", "c"));
        send("c", 3, "forged");
        send("ab", 3, "x");
        assertThat(rig.events).containsExactly(new Divergence<>(3, List.of(AB, C), Set.of()), agreed("ab", 3, "x"));
    }

    @Test
    void sourceThatLagsIsStillHeldToWhatWasEmitted() {
        run(quorum(2, "a", "b", "c"));
        LongStream.of(10, 20, 30).forEach(offset -> send("ab", offset, "x"));
        rig.take();
        send("c", 10, "forged");
        send("c", 15, "invented");
        send("c", 30, "x");
        send("c", 20, "falling");
        assertThat(rig.events)
                .containsExactly(
                        new Divergence<>(10, List.of(AB, C), Set.of()),
                        new Divergence<>(15, List.of(C), AB),
                        new Divergence<>(20, List.of(AB), C),
                        new Divergence<>(20, List.of(AB, C), Set.of()));
    }

    @Test
    void sourceThatLagsBeyondTheHistoryIsReportedOnce() {
        run(quorum(2, "a", "b", "c"));
        LongStream.range(0, 20).forEach(offset -> send("ab", offset, "x"));
        rig.take();
        LongStream.range(0, 20).forEach(offset -> send("c", offset, "x"));
        assertThat(rig.events).containsExactly(new Unchecked<>("c", 0));
    }

    @Test
    void disagreementOfASourceThatIsRemovedIsNotDroppedWithIt() {
        run(quorum(2, "a", "b", "c"));
        send("a", 0, "x");
        send("c", 0, "forged");
        rig.configurations.send(quorum(2, "a", "b"));
        assertThat(rig.events).startsWith(new Divergence<>(0, List.of(A, C), Set.of()));
    }

    @Test
    void deadlockIsReportedOnceTheThresholdCannotBeReachedAndANewSourceEndsIt() {
        run(quorum(2, "a", "b", "c"));
        send("a", 0, "x");
        send("c", 0, "forged");
        assertThat(rig.events).isEmpty();
        rig.source("b").complete();
        rig.tick(3 * TICKS_PER_STALL);
        assertThat(rig.take())
                .containsExactly(
                        new SourceEnded<>("b", Optional.empty()),
                        new Divergence<>(0, List.of(A, C), Set.of()),
                        new Deadlock<>(-1, Map.of("a", 0L, "c", 0L)));

        rig.configurations.send(quorum(2, "a", "c", "d"));
        send("d", 0, "x");
        assertThat(rig.events).endsWith(agreed("ad", 0, "x"));
    }

    @Test
    void stallNamesTheSilentSourcesAfterTheSetTime() {
        run(quorum(2, "a", "b", "c"));
        send("c", 0, "x");
        rig.tick(TICKS_PER_STALL);
        assertThat(rig.events).isEmpty();
        rig.tick(1);
        assertThat(rig.events).containsExactly(new Stall<>(-1, AB));
    }

    @Test
    void subscriberThatAsksForNothingCausesNoStall() {
        rig.configurations.send(quorum(2, "a", "b"));
        rig.tick(3 * TICKS_PER_STALL);
        rig.subscription.request(Long.MAX_VALUE);
        assertThat(rig.events).containsExactly(new Configured<>(AB, 2, -1));
    }

    @ParameterizedTest
    @CsvSource({"0,3", "4,3", "-1,1", "1,0", "1,17"})
    void thresholdThatCannotWorkIsRefusedWithTheArithmetic(int threshold, int sources) {
        String[] names = IntStream.range(0, sources).mapToObj(Integer::toString).toArray(String[]::new);
        assertThatThrownBy(() -> quorum(threshold, names))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("T = F + 1 and N = 2F + C + 1");
    }

    @Test
    void sourceThatCannotBeOpenedOrBreaksTheRulesFailsAlone() {
        run(new Quorum<>(Map.of("a", 1), 1));
        rig.configurations.send(new Quorum<>(Map.of("a", 1, "b", -1, "c", 1, "d", 1), 1));
        send("c", 0, null);
        send("a", 0, "x");
        rig.configurations.send(new Quorum<>(Map.of("a", 1, "d", 1), 2));
        LongStream.range(1, 10).forEach(offset -> rig.source("d").subscriber.onNext(item(offset, "unasked")));

        assertThat(rig.agreed()).containsExactly(item(0, "x"));
        assertThat(rig.events.stream()
                        .flatMap(event -> event instanceof SourceEnded<Item> ended
                                ? Stream.of(ended.source() + ": "
                                        + ended.failure().orElseThrow().getMessage())
                                : Stream.empty()))
                .containsExactly(
                        "b: no such host",
                        "c: An element's class is null",
                        "d: The source sent more than was requested");
    }
}
