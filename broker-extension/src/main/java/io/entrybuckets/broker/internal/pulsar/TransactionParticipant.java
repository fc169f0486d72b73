package io.entrybuckets.broker.internal.pulsar;

import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.proto.internal.wire.TransactionId;

/** A dispatcher's part in its members' transactions. Owned by the event loop. */
interface TransactionParticipant extends Host.Transactions<MemberConsumer> {
    /** Called on the loop. */
    interface Listener {
        void onEnlisted(TransactionId id);

        void onEnded(TransactionId id, boolean committed);
    }

    void close();
}
