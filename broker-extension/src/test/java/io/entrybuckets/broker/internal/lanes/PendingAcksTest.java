package io.entrybuckets.broker.internal.lanes;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.TransactionId;
import java.util.List;
import org.junit.jupiter.api.Test;

class PendingAcksTest extends DispatcherRig {
    @Test
    void memberThatHasForgottenWhatItHandedOverIsNotSentWhatItIsAboutToCommit() {
        holdTheEntry(1);
        TransactionId id = new TransactionId(0, 1);
        var progress = new SegmentReport.Progress(notices.get(1L).runs().get(0).id(), Ranges.ALL, END, END);
        var acks = List.of(new Requests.PendingAck(id, 1, List.of(progress)));

        session++;
        report(1, Ranges.ALL, null, new Requests(Ranges.NONE, Ranges.NONE, Ranges.NONE, List.of(), acks, false));
        assertThat(notices.get(1L).runs()).isEmpty();

        dispatcher.onTransactionEnded(id, true, now);
        assertThat(notices.get(1L).runs()).extracting(SegmentNotice.Run::start).containsExactly(END);
    }
}
