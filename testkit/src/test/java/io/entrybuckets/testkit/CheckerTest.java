package io.entrybuckets.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CheckerTest {
    private final Checker checker = new Checker(2);
    private final Checker.Tally a = checker.consumer("a");
    private final Checker.Tally b = checker.consumer("b");

    @Test
    void gracefulHandoversAreExactlyOnce() throws Exception {
        publish(5);
        deliver(a, 0, 1);
        deliver(b, 2);
        deliver(a, 3, 4);
        assertThat(checker.awaitComplete().assertExactlyOnce()).isEqualTo(new Verdict(5, 5, 0, 0, 0, 0, 0, List.of()));
    }

    @Test
    void aLostTailIsCaught() {
        publish(3);
        deliver(a, 0, 1);
        assertThatThrownBy(checker.verdict()::assertCompleteAndOrdered).hasMessageContaining("key-0 lacks #2");
        assertThatThrownBy(() -> checker.awaitComplete(Duration.ZERO)).hasMessageContaining("Only 2 of 3");
    }

    @Test
    void aRepeatDoesNotMakeUpForALoss() {
        publish(3);
        deliver(a, 0, 2, 2);
        assertThat(checker.verdict().missing()).isEqualTo(1);
        assertThat(checker.verdict().examples()).contains("key-0 lacks #1");
    }

    @Test
    void swappedMessagesAreReorderedButNeitherLostNorRepeated() {
        publish(3);
        deliver(a, 0, 2, 1);
        assertThat(checker.verdict())
                .extracting(Verdict::reorderings, Verdict::missing, Verdict::repeats)
                .containsExactly(1L, 0L, 0L);
        assertThatThrownBy(checker.verdict()::assertCompleteAndOrdered)
                .hasMessageContaining("a got key-0 #2 in place of #1");
    }

    @Test
    void aNewOwnerThatOvertakesTheOldOneIsAReordering() {
        publish(3);
        deliver(a, 0);
        deliver(b, 2);
        deliver(a, 1);
        assertThat(checker.verdict().reorderings()).isEqualTo(1);
    }

    @Test
    void aRewindIsOrderedButNotExactlyOnce() {
        publish(4);
        deliver(a, 0, 1, 2);
        deliver(b, 1, 2, 3);
        Verdict verdict = checker.verdict().assertCompleteAndOrdered();
        assertThat(verdict).extracting(Verdict::rewinds, Verdict::repeats).containsExactly(1L, 2L);
        assertThatThrownBy(verdict::assertExactlyOnce).hasMessageContaining("b got key-0 #1 again");
    }

    @Test
    void aReplayThatSkipsIsAReordering() {
        publish(5);
        deliver(a, 0, 1, 2, 3);
        deliver(b, 1, 4);
        assertThat(checker.verdict().reorderings()).isEqualTo(1);
    }

    @Test
    void aThawedConsumerOverlapsWithoutPuttingItsSuccessorInTheWrong() {
        publish(5);
        deliver(a, 0);
        deliver(b, 1, 2, 3);
        deliver(a, 1);
        assertThat(checker.holder(0)).contains(b);
        assertThat(a.repeats()).isEqualTo(1);
        deliver(b, 4);
        assertThat(checker.verdict().assertCompleteAndOrdered())
                .extracting(Verdict::overlaps, Verdict::repeats, Verdict::rewinds)
                .containsExactly(1L, 1L, 0L);
    }

    @Test
    void twoConsumersThatGoOnSideBySideClash() {
        publish(4);
        deliver(a, 0, 1, 2);
        deliver(b, 0);
        deliver(a, 3);
        assertThat(checker.verdict().clashes()).isEqualTo(1);
    }

    @Test
    void aStragglerBehindTheHolderClashesUnlessItWasFrozen() {
        publish(5);
        deliver(a, 0);
        deliver(b, 1, 2, 3);
        deliver(a, 1);
        deliver(b, 4);
        Verdict verdict = checker.verdict().assertOneAtATime(1);
        assertThatThrownBy(() -> verdict.assertOneAtATime(0)).hasMessageContaining("Two consumers had a key at once");
    }

    @Test
    void anEarlierOwnerThatTakesOverFromOneThatAcknowledgedNothingDoesNotClash() {
        publish(5);
        deliver(a, 0);
        deliver(b, 1, 2, 3);
        deliver(a, 1, 2, 3, 4);
        assertThat(checker.verdict().assertOneAtATime(0).overlaps()).isPositive();
    }

    @Test
    void aMessageThatWasNeverPublishedIsRefused() {
        publish(1);
        assertThatThrownBy(() -> deliver(a, 1)).hasMessageContaining("never published");
        assertThatThrownBy(() -> a.handle(new Payload(2, 0, 0))).hasMessageContaining("never published");
    }

    @Test
    void catchingUpWaitsForEveryKey() throws Exception {
        publish(1);
        b.handle(new Payload(1, checker.publish(1), 0));
        assertThatThrownBy(() -> checker.awaitCaughtUp(Duration.ZERO)).hasMessageContaining("key-0 lacks #0");
        deliver(a, 0);
        checker.awaitCaughtUp(Duration.ZERO);
    }

    @Test
    void talliesTellWhoHandledWhat() {
        publish(2);
        deliver(a, 0, 1);
        b.handle(new Payload(1, checker.publish(1), 0));
        assertThat(a.keys()).containsExactly(0);
        assertThat(b.keys()).containsExactly(1);
        assertThat(a.handled()).isEqualTo(2);
    }

    @Test
    void anotherSubscriptionExpectsEverythingAgain() {
        publish(2);
        deliver(a, 0, 1);
        assertThat(checker.expectingTheSame().verdict().missing()).isEqualTo(2);
    }

    @Test
    void threadsRacingOverTheSameKeysCountEachFirstDeliveryOnce() {
        int messages = 250_000;
        publish(messages);
        int[] all = IntStream.range(0, messages).toArray();
        IntStream.range(0, 4)
                .mapToObj(i -> CompletableFuture.runAsync(
                        () -> deliver(checker.consumer("racer-" + i), all), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(checker.verdict().assertCompleteAndOrdered().repeats()).isEqualTo(3L * messages);
    }

    private void publish(int messages) {
        IntStream.range(0, messages).forEach(i -> checker.publish(0));
    }

    private static void deliver(Checker.Tally consumer, int... sequences) {
        for (int sequence : sequences) {
            consumer.handle(new Payload(0, sequence, 0));
        }
    }
}
