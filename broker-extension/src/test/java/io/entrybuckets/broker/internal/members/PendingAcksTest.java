package io.entrybuckets.broker.internal.members;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.PendingAck;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Requests;
import java.util.List;
import org.junit.jupiter.api.Test;

class PendingAcksTest extends DispatcherRig {
    @Test
    void memberThatHasForgottenWhatItHandedOverIsNotSentWhatItIsAboutToCommit() {
        holdTheEntry(1);
        TransactionId id = new TransactionId(0, 1);
        var progress = new Progress(notices.get(1L).runs().get(0).id(), Ranges.ALL, Mark.at(END), Mark.at(END));
        var acks = List.of(new PendingAck(id, 1, List.of(progress), List.of()));

        session++;
        report(1, Ranges.ALL, null, new Requests(Ranges.NONE, Ranges.NONE, Ranges.NONE, List.of(), acks, false, false));
        assertThat(notices.get(1L).runs()).isEmpty();

        dispatcher.onTransactionEnded(id, true, now);
        assertThat(notices.get(1L).runs()).extracting(RunState::start).containsExactly(Mark.at(END));
    }
}
