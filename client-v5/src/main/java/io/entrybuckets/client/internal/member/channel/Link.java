package io.entrybuckets.client.internal.member.channel;

import io.entrybuckets.proto.internal.wire.Report;

/** One Pulsar consumer. It connects, and reconnects, until it is closed. */
public interface Link {
    /** Sends a report if there is a connection. */
    void send(Report report);

    /** Lets the broker send this many more messages on the present connection. */
    void permit(int messages);

    void close();
}
