package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.PendingAck;
import io.entrybuckets.proto.internal.progress.Retry;
import java.util.List;

/**
 * What a member asks of a dispatcher beside its claims. Like the rest of a report it is whole state, and is repeated
 * until a notice shows that it has been taken.
 *
 * @param retained ranges that must be neither released nor called finished yet, short of the revoke deadline
 * @param paused claimed ranges that it wants to own, but not to be sent yet
 * @param gated assigned ranges that the gate holds. It asks for nothing: the dispatcher only shows it to operators
 * @param proof whether the gate will rely on the answer to this report's request for a lease
 * @param rest whether the member lets its lease run out, and stays silent until it is sent something
 */
public record Requests(
        Ranges retained,
        Ranges paused,
        Ranges gated,
        List<Retry> retries,
        List<PendingAck> pendingAcks,
        boolean proof,
        boolean rest) {
    public static final Requests NONE =
            new Requests(Ranges.NONE, Ranges.NONE, Ranges.NONE, List.of(), List.of(), false, false);
}
