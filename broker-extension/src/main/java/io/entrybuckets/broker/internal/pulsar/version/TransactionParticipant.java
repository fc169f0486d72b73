package io.entrybuckets.broker.internal.pulsar.version;

import io.entrybuckets.broker.internal.lanes.Host;
import io.entrybuckets.proto.internal.progress.TransactionId;
import org.apache.pulsar.broker.service.TransportCnx;

/** A dispatcher's part in its members' transactions. Owned by the event loop. */
public interface TransactionParticipant extends Host.Transactions {
    /** Called on the loop. */
    interface Listener {
        void onEnlisted(TransactionId id);

        void onEnded(TransactionId id, boolean committed);
    }

    /** Has the outcome kept for us. It counts as aborted if it is not this member's own. */
    void enlist(TransportCnx member, TransactionId id);

    void close();
}
