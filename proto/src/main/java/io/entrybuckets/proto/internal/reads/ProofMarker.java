package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.pb.PbProof;
import io.entrybuckets.proto.internal.wire.Identity;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.apache.pulsar.common.api.proto.MarkerType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.protocol.Commands;

/**
 * The entry whose write proves that a broker owns a log. Pulsar hands no marker to a consumer or to compaction, and
 * replicates none that names only the cluster it is in.
 *
 * <p>It has the type of a replicated subscription's update, which Pulsar reads only if it comes from another cluster.
 * A shadow topic cannot acknowledge a marker of an unknown type, and its replicator would stall there for good.
 */
public final class ProofMarker {
    private static final String PRODUCER = Identity.PREFIX + "proof";
    private static final int VERSION = 1;

    private ProofMarker() {}

    /** Returns the entry, for the caller to release. {@code run} holds only earlier proofs, so a scan can leap it. */
    public static ByteBuf create(String cluster, long nowMillis, Span run) {
        PbProof proof = new PbProof().setVersion(VERSION);
        ReadCodec.write(run.from(), proof.setRunStart());
        ReadCodec.write(run.to(), proof.setRunEnd());
        byte[] payload = proof.toByteArray();
        MessageMetadata metadata = new MessageMetadata()
                .setProducerName(PRODUCER)
                .setSequenceId(0)
                .setPublishTime(nowMillis)
                .setUncompressedSize(payload.length)
                .setMarkerType(MarkerType.REPLICATED_SUBSCRIPTION_UPDATE_VALUE);
        metadata.addReplicateTo(cluster);
        return Commands.serializeMetadataAndPayload(
                Commands.ChecksumType.Crc32c, metadata, Unpooled.wrappedBuffer(payload));
    }

    /** Returns an empty span for a marker of another kind, or of a later version. */
    static Span runIn(MessageMetadata marker, ByteBuf payload) {
        if (!marker.getProducerName().equals(PRODUCER)) {
            return Span.NONE;
        }
        PbProof proof = new PbProof();
        proof.parseFrom(payload, payload.readableBytes());
        return proof.getVersion() == VERSION
                ? new Span(ReadCodec.read(proof.getRunStart()), ReadCodec.read(proof.getRunEnd()))
                : Span.NONE;
    }
}
