package io.entrybuckets.proto.internal.reads;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.pb.PbProof;
import io.entrybuckets.proto.internal.wire.Fields;
import io.entrybuckets.proto.internal.wire.Identity;

/**
 * Takes one backward search past the markers that the first release appended to a log, one for each proof of ownership.
 * A log may hold millions in a row. Each names a run of those before it, which the search can leap.
 */
public final class ProofMarkers {
    /** Tells these markers from others. */
    public static final String PRODUCER = Identity.PREFIX + "proof";

    private static final int VERSION = 1;

    /** It ends short of the marker that names it, by those that were in flight then. */
    private Span run = Span.NONE;

    /** Takes a marker of any kind, and returns the offset from which there are only markers up to it. */
    public Offset leap(Offset marker, String producer, byte[] payload) {
        if (run.isEmpty() || marker.isBefore(run.to())) {
            run = producer.equals(PRODUCER) ? runIn(payload) : Span.NONE;
        }
        return run.to().equals(marker) ? run.from().min(marker) : marker;
    }

    private static Span runIn(byte[] payload) {
        PbProof proof = new PbProof();
        proof.parseFrom(payload);
        return proof.getVersion() == VERSION
                ? new Span(Fields.read(proof.getRunStart()), Fields.read(proof.getRunEnd()))
                : Span.NONE;
    }
}
