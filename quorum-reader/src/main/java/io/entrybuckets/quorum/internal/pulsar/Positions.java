package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.WriterSlot;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint. Two are equal if they have the same offsets.
 *
 * @param offsets each slot's first offset that the application has not received
 * @param reader identifies the reader that made it; null if it was read from bytes
 * @param messages the messages that this reader had handed over
 */
public record Positions(
        Map<WriterSlot, Long> offsets, @Nullable Object reader, long messages) implements QuorumCheckpoint {
    public static Positions of(QuorumCheckpoint checkpoint) {
        if (requireNonNull(checkpoint, "checkpoint") instanceof Positions positions) {
            return positions;
        }
        throw new IllegalArgumentException("A checkpoint must come from a reader or QuorumCheckpoint.fromByteArray");
    }

    @Override
    public byte[] toByteArray() {
        return CheckpointFormat.write(offsets);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Positions positions && offsets.equals(positions.offsets);
    }

    @Override
    public int hashCode() {
        return offsets.hashCode();
    }

    @Override
    public String toString() {
        return "QuorumCheckpoint of " + offsets.size() + " slots";
    }
}
