package io.entrybuckets.quorum.internal.pulsar;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.quorum.QuorumCheckpoint;
import io.entrybuckets.quorum.WriterSlot;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A checkpoint. */
public final class Positions implements QuorumCheckpoint {
    /** Each slot's first offset that the application has not received. */
    final Map<WriterSlot, Long> offsets;

    /** Identifies the reader that made it; null if it was read from bytes. */
    final @Nullable Object reader;

    /** The messages that this reader had handed over. */
    final long messages;

    Positions(Map<WriterSlot, Long> offsets, @Nullable Object reader, long messages) {
        this.offsets = offsets;
        this.reader = reader;
        this.messages = messages;
    }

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
