package io.entrybuckets.client.internal.member;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.contains;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.TransactionId;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the application is handed, and what its acknowledgements tell the dispatcher. */
class InboxTest extends MemberRig {
    @Test
    void messagesAreHandedOverInTheOrderInWhichTheyArrived() {
        send(KEY, 2);
        send(OTHER_KEY, 1);

        assertThat(takeAll())
                .map(message -> message.entry() + ":" + message.index())
                .containsExactly("0:0", "0:1", "1:0");
    }

    @Test
    void omittedMessagesAreNotHandedOverAndNeedNoAcknowledgement() {
        omit(0, 0, 2, 4);
        send(KEY, 5);
        List<Taken> handed = takeAll();
        assertThat(handed).map(Taken::index).containsExactly(1, 3);

        acknowledge(handed.get(1), null);

        assertThat(progressOf(KEY).acked().passed()).isEqualTo(Offset.after(1, 0));
    }

    @Test
    void batchThatIsStillEncryptedComesThoughItsFirstMessagesAreOver() {
        omit(0, 0);
        sendEncrypted(KEY, 10);

        assertThat(takeAll()).hasSize(1);
        assertThat(new Places(Offset.before(1, 0), 1, null, null).firstFrom(new Offset(1, 0, 3)))
                .isZero();
    }

    @Test
    void acknowledgementCoversEverythingBeforeItAndNothingAfter() {
        send(KEY, 1);
        send(OTHER_KEY, 3);
        List<Taken> handed = takeAll();

        acknowledge(handed.get(2), null);

        assertThat(progressOf(KEY).acked().passed()).isEqualTo(new Offset(1, 1, 2));
        assertThat(progressOf(KEY).handed().passed()).isEqualTo(Offset.after(1, 1));
        assertThat(inbox.holdsMessages()).isTrue();
    }

    @Test
    void earlierAcknowledgementTakesNothingBack() {
        send(KEY, 1);
        send(KEY, 1);
        List<Taken> handed = takeAll();

        acknowledge(handed.get(1), null);
        acknowledge(handed.get(0), null);

        assertThat(progressOf(KEY).acked().passed()).isEqualTo(Offset.after(1, 1));
        assertThat(inbox.holdsMessages()).isFalse();
    }

    @Test
    void revokedLaneReportsWhatWasHandedOverAndDropsTheRest() {
        send(KEY, 3);
        inbox.poll(now);

        tell(Ranges.ALL, Ranges.ALL);

        assertThat(inbox.poll(now)).isNull();
        assertThat(progressOf(KEY).handed().passed()).isEqualTo(new Offset(1, 0, 1));
    }

    @Test
    void failedMessageStopsItsKeyAndNoOther() {
        send(KEY, 1);
        send(KEY, 1);
        send(OTHER_KEY, 1);

        retry(inbox.poll(now));

        assertThat(takeAll()).map(Taken::hash).containsExactly(OTHER_KEY);
    }

    @Test
    void acknowledgedMessageCannotBeRetried() {
        send(KEY, 1);
        Taken message = inbox.poll(now);
        acknowledge(message, null);

        assertThatThrownBy(() -> retry(message)).hasMessageContaining("has been acknowledged");
    }

    @Test
    void messageIsInDoubtWithoutALeaseAndVoidOnceItsLaneHasGone() {
        send(KEY, 1);
        Taken message = inbox.poll(now);

        now += LEASE_MILLIS;
        assertThat(standingOf(message)).isEqualTo(Standing.UNKNOWN);

        tell(Ranges.of(OTHER_KEY, OTHER_KEY), Ranges.NONE);
        assertThat(standingOf(message)).isEqualTo(Standing.VOID);
        assertThat(inbox.figures(now).evictions()).isOne();
    }

    @Test
    void acknowledgementInATransactionCountsOnlyOnceThatHasCommitted() {
        send(KEY, 1);
        Transaction transaction = open(1);
        acknowledge(inbox.poll(now), transaction);

        assertThat(reported.requests().pendingAcks()).hasSize(1);
        assertThat(progressOf(KEY).acked().passed()).isEqualTo(Offset.before(1, 0));
        verify(transaction).hold();
        verify(transaction, never()).release();

        when(transaction.state()).thenReturn(Transaction.State.COMMITTED);
        membership.onTick(now);
        assertThat(progressOf(KEY).acked().passed()).isEqualTo(Offset.after(1, 0));
    }

    @Test
    void abortedTransactionFailsThoseBehindItAndGivesTheirMessagesBack() {
        send(KEY, 2);
        Transaction first = open(1);
        Transaction second = open(2);
        acknowledge(inbox.poll(now), first);
        acknowledge(inbox.poll(now), second);

        when(first.state()).thenReturn(Transaction.State.FAILED);
        membership.onTick(now);

        verify(second).fail(contains("aborted"));
        assertThat(inbox.holdsMessages()).isFalse();
        assertThat(progressOf(KEY).handed().passed()).isEqualTo(Offset.before(1, 0));
    }

    private List<Taken> takeAll() {
        return Stream.generate(() -> inbox.poll(now))
                .takeWhile(Objects::nonNull)
                .toList();
    }

    /** Acknowledges, and lets the member report it. */
    private void acknowledge(Taken message, Transaction transaction) {
        inbox.acknowledge(message.delivery().ticket(), message.index(), transaction, now);
        membership.onTick(now);
    }

    private Progress progressOf(int hash) {
        return reported.progress().stream()
                .filter(part -> part.ranges().contains(hash))
                .findFirst()
                .orElseThrow();
    }

    private static Transaction open(int id) {
        Transaction transaction = mock();
        when(transaction.id()).thenReturn(new TransactionId(0, id));
        when(transaction.state()).thenReturn(Transaction.State.OPEN);
        return transaction;
    }
}
