package io.entrybuckets.quorum;

import io.entrybuckets.quorum.internal.pulsar.CheckpointFormat;
import java.io.IOException;

/**
 * How far an application has received each writer's slots. It names no cluster, so it outlives any change of them.
 * Immutable. Instances come only from a reader and from {@link #fromByteArray}.
 */
public interface QuorumCheckpoint {

    /** A versioned form with a checksum: about 550 bytes for each run of a writer that used every slot. */
    byte[] toByteArray();

    /** Reads what {@link #toByteArray} wrote, and throws if it is damaged or from a newer version. */
    static QuorumCheckpoint fromByteArray(byte[] bytes) throws IOException {
        return CheckpointFormat.read(bytes);
    }
}
