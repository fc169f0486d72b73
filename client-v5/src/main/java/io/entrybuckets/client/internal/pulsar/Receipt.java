package io.entrybuckets.client.internal.pulsar;

import io.entrybuckets.proto.internal.Offset;
import java.util.Objects;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.impl.BatchMessageIdImpl;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.client.impl.v5.MessageIdV5;
import org.jspecify.annotations.Nullable;

/**
 * The id of a message that a member has handed over: its place in the log, and its ticket in that member's inbox.
 * Equality and order go by the place alone.
 */
record Receipt(long memberId, long ticket, long segmentId, Offset entry, int index, boolean batched)
        implements MessageId {
    @Override
    public byte[] toByteArray() {
        return toStock().toByteArray();
    }

    @Override
    public int compareTo(MessageId other) {
        return toStock().compareTo(other instanceof Receipt receipt ? receipt.toStock() : other);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Receipt that
                && segmentId == that.segmentId
                && entry.equals(that.entry)
                && index == that.index;
    }

    @Override
    public int hashCode() {
        return Objects.hash(segmentId, entry, index);
    }

    @Override
    public String toString() {
        return toStock().toString();
    }

    private MessageIdV5 toStock() {
        return new MessageIdV5(
                batched
                        ? new BatchMessageIdImpl(entry.ledger(), entry.entry(), -1, index)
                        : new MessageIdImpl(entry.ledger(), entry.entry(), -1),
                segmentId);
    }
}
