package io.entrybuckets.client.internal.member;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.wire.KeyReport;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What becomes of a key that the application has taken back to a message. */
class KeysBehindTest extends MemberRig {
    /** It has the bucket hash of {@link #KEY}. */
    private static final int TWIN = 0x70000 | KEY;

    @Test
    void keyWithTheSameBucketHashFlows() {
        send(KEY, 1);
        send(KEY, 1);
        send(TWIN, 1);

        retry(inbox.poll(now));

        assertThat(takeAll()).map(Taken::hash).containsExactly(TWIN);
    }

    @Test
    void keyGoesOnInOrderFromMemoryOnceItIsDue() {
        send(KEY, 2);
        retry(inbox.poll(now));
        send(KEY, 1);

        pass(999);
        assertThat(inbox.poll(now)).isNull();
        pass(1);

        assertThat(takeAll())
                .map(taken -> taken.entry() + ":" + taken.index() + " after " + taken.failures())
                .containsExactly("0:0 after 1", "0:1 after 0", "1:0 after 0");
        assertThat(reported.keys().sweep()).isNull();
    }

    @Test
    void acknowledgementThatPassesTheKeyComesWithIt() {
        send(KEY, 1);
        send(OTHER_KEY, 1);
        retry(inbox.poll(now));

        acknowledge(inbox.poll(now));

        assertThat(reported.progress().get(0).acked()).isEqualTo(Mark.at(Offset.after(1, 1)));
        assertThat(reported.keys().changed())
                .extracting(KeyProgress::key, KeyProgress::from, KeyProgress::attempts)
                .containsExactly(tuple(KEY, Mark.at(Offset.before(1, 0)), 1));
    }

    @Test
    void noAcknowledgementPassesAKeyThatTheDispatcherHasNoRoomFor() {
        room = 0;
        pass(0);
        send(KEY, 1);
        send(OTHER_KEY, 1);
        send(OTHER_KEY, 1);
        Taken failed = inbox.poll(now);
        Taken other = inbox.poll(now);

        retry(failed);
        acknowledge(other);

        assertThat(reported.progress().get(0).acked()).isEqualTo(Mark.START);
        assertThat(reported.keys().restraint()).isEqualTo(KeyReport.Restraint.TOO_MANY_BEHIND);
        assertThat(inbox.poll(now)).isNull();

        room = 10;
        pass(0);
        assertThat(reported.progress().get(0).acked()).isEqualTo(Mark.at(Offset.after(1, 1)));
        assertThat(inbox.poll(now).entry()).isEqualTo(2);
    }

    @Test
    void laterMessagesThatTheApplicationHeldComeAgainByASweep() {
        send(KEY, 1);
        send(KEY, 1);
        List<Taken> held = takeAll();
        retry(held.get(0));
        pass(1_000);

        assertThat(standingOf(held.get(1))).isEqualTo(Standing.VOID);
        acknowledge(inbox.poll(now));
        Sweep sweep = reported.keys().sweep();
        assertThat(sweep)
                .extracting(Sweep::ranges, Sweep::from, Sweep::to)
                .containsExactly(Ranges.of(KEY, KEY), Offset.before(1, 1), Offset.after(1, 1));

        sendAgain(1, KEY);
        tell(Ranges.ALL, Ranges.NONE, sweep.to());
        acknowledge(inbox.poll(now));
        assertThat(reported.keys().changed()).containsExactly(KeyProgress.doneTo(KEY, Offset.after(1, 1)));
        assertThat(inbox.turns.keysBehind()).isZero();
    }

    @Test
    void revokedLaneIsRetainedOnlyAtAKeyThatTheApplicationHolds() {
        send(KEY, 1);
        retry(inbox.poll(now));
        pass(1_000);
        Taken again = inbox.poll(now);

        tell(Ranges.ALL, Ranges.ALL);
        membership.onTold(membership.nextChange(), now);
        assertThat(reported.requests().retained()).isEqualTo(Ranges.of(KEY, KEY));

        acknowledge(again);
        assertThat(reported.requests().retained()).isEqualTo(Ranges.NONE);
    }

    @Test
    void keyThatHasRecoveredIsCalledHotIfItsMessagesOutrunIt() {
        send(KEY, 2);
        retry(inbox.poll(now));
        pass(1_000);
        acknowledge(inbox.poll(now));
        assertThat(reported.keys().changed())
                .extracting(KeyProgress::reason)
                .containsExactly(KeyProgress.Reason.CATCHING_UP);

        send(KEY, 100);
        pass(0);

        assertThat(reported.keys().changed()).extracting(KeyProgress::reason).containsExactly(KeyProgress.Reason.HOT);
    }

    private List<Taken> takeAll() {
        return Stream.generate(() -> inbox.poll(now))
                .takeWhile(Objects::nonNull)
                .toList();
    }

    private void acknowledge(Taken message) {
        inbox.acknowledge(message.delivery().ticket(), message.index(), null, now);
        membership.onTick(now);
    }
}
