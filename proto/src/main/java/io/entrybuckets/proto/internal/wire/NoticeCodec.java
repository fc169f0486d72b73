package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.pb.PbNotice;
import io.entrybuckets.proto.internal.pb.PbRun;
import io.entrybuckets.proto.internal.pb.PbSegmentNotice;
import java.util.ArrayList;
import java.util.List;

/** A notice as the payload of an entry that is never stored. */
public final class NoticeCodec {
    /** The ledger id that marks an entry as a notice. No stored entry has it. */
    public static final long LEDGER = -1;

    private static final int VERSION = 1;

    private NoticeCodec() {}

    public static byte[] encode(Notice notice) {
        PbNotice out = new PbNotice().setVersion(VERSION);
        if (notice instanceof SegmentNotice segment) {
            write(segment, out.setSegment());
        } else if (notice instanceof Assignment assignment) {
            Fields.write(assignment, out.setAssignment());
        } else if (notice instanceof Refusal refusal) {
            out.setRefusal(refusal.reason()).setRefusalKind(refusal.kind().name());
        }
        return out.toByteArray();
    }

    public static Notice decode(byte[] bytes) throws MalformedException {
        try {
            PbNotice notice = new PbNotice();
            notice.parseFrom(bytes);
            Fields.checkVersion(notice.getVersion(), VERSION);
            if (notice.hasSegment()) {
                return read(notice.getSegment());
            } else if (notice.hasAssignment()) {
                return Fields.read(notice.getAssignment());
            } else if (notice.hasRefusal()) {
                return new Refusal(
                        Refusal.Kind.named(notice.hasRefusalKind() ? notice.getRefusalKind() : ""),
                        notice.getRefusal());
            }
            throw new IllegalArgumentException("it is empty");
        } catch (RuntimeException e) {
            throw new MalformedException("notice", e);
        }
    }

    private static void write(SegmentNotice notice, PbSegmentNotice out) {
        out.setSession(notice.session())
                .setNumber(notice.number())
                .setEntriesSent(notice.entriesSent())
                .setLeaseUntilMillis(notice.leaseUntilMillis())
                .setLeaseMillis(notice.leaseMillis())
                .setSealed(notice.sealed())
                .setIncarnation(notice.incarnation());
        Fields.write(notice.held(), out::addHeld);
        Fields.write(notice.finished(), out::addFinished);
        for (SegmentNotice.Run run : notice.runs()) {
            PbRun part = out.addRun().setId(run.id());
            Fields.write(run.ranges(), part::addRange);
            Fields.write(run.start(), part.setStart());
            Fields.write(run.watermark(), part.setWatermark());
        }
    }

    private static SegmentNotice read(PbSegmentNotice notice) {
        List<SegmentNotice.Run> runs = new ArrayList<>(notice.getRunsCount());
        for (PbRun run : notice.getRunsList()) {
            runs.add(new SegmentNotice.Run(
                    run.getId(),
                    Fields.read(run.getRangesList()),
                    Fields.read(run.getStart()),
                    Fields.read(run.getWatermark())));
        }
        return new SegmentNotice(
                notice.getSession(),
                notice.getNumber(),
                notice.getEntriesSent(),
                notice.getLeaseUntilMillis(),
                notice.getLeaseMillis(),
                Fields.read(notice.getHeldsList()),
                runs,
                Fields.read(notice.getFinishedsList()),
                notice.isSealed(),
                notice.getIncarnation());
    }
}
