package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.pb.PbKeyNotice;
import io.entrybuckets.proto.internal.pb.PbNotice;
import io.entrybuckets.proto.internal.pb.PbRun;
import io.entrybuckets.proto.internal.pb.PbSegmentNotice;
import io.entrybuckets.proto.internal.pb.PbVerdict;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.RunState;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** A notice as the payload of an entry that is never stored. */
public final class NoticeCodec {
    /** The ledger id that marks an entry as a notice. No stored entry has it. */
    public static final long LEDGER = -1;

    private static final int VERSION = 1;

    /** In the order of their numbers on the wire. */
    private static final List<Holdings.State> STATES =
            List.of(Holdings.State.STORED, Holdings.State.COMMITTED, Holdings.State.VOID);

    private NoticeCodec() {}

    public static byte[] encode(Notice notice) {
        PbNotice out = new PbNotice().setVersion(VERSION);
        if (notice instanceof SegmentNotice segment) {
            write(segment, out.setSegment());
        } else if (notice instanceof Omission omission) {
            Fields.write(
                    omission.entry(),
                    out.setOmission()
                            .setIndexes(omission.indexes().toByteArray())
                            .setEntry());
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
            } else if (notice.hasOmission()) {
                return new Omission(
                        Fields.read(notice.getOmission().getEntry()),
                        BitSet.valueOf(notice.getOmission().getIndexes()));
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
        Fields.write(notice.logEnd(), out.setLogEnd());
        write(notice.holdings(), out);
        Fields.write(notice.finished(), out::addFinished);
        for (RunState run : notice.runs()) {
            PbRun part = out.addRun().setId(run.id());
            Fields.write(run.ranges(), part::addRange);
            Fields.write(run.start(), part.setStart());
            Fields.write(run.watermark(), part.setWatermark());
            Fields.write(run.position(), part.setPosition());
        }
        KeyNotice keys = notice.keys();
        if (keys != null) {
            PbKeyNotice part = out.setKeyNotice().setRevision(keys.revision()).setRoom(keys.room());
            KeysCodec.write(keys.starting(), part::setStarting);
            if (keys.lastOutcome() > 0) {
                part.setLastOutcome(keys.lastOutcome());
            }
            if (keys.owesDelayed()) {
                part.setOwesDelayed(true);
            }
            if (keys.passage() != null) {
                Fields.write(keys.passage(), part.setPassage());
            }
            Fields.write(keys.atEnd(), part::addAtEnd);
            if (keys.swept() != null) {
                Fields.write(keys.swept(), part.setSwept());
            }
        }
    }

    private static void write(Holdings holdings, PbSegmentNotice out) {
        out.setNextRun(holdings.nextRun())
                .setAttemptsInSegment(holdings.attemptsInSegment())
                .setBacklogEntries(holdings.backlogEntries());
        for (Holdings.Tenure tenure : holdings.tenures()) {
            Fields.write(tenure.ranges(), out.addTenure().setFirstRun(tenure.firstRun())::addRange);
        }
        Fields.write(holdings.revoking(), out::addRevoking);
        Fields.write(holdings.ended(), out::addEnded);
        holdings.attempts().forEach(attempt -> Fields.write(attempt, out.addAttempt()));
        for (Holdings.Verdict verdict : holdings.verdicts()) {
            PbVerdict part = out.addVerdict().setRevision(verdict.revision()).setState(STATES.indexOf(verdict.state()));
            Fields.write(verdict.transaction(), part.setTransaction());
        }
    }

    private static Holdings readHoldings(PbSegmentNotice notice) {
        return new Holdings(
                notice.getTenuresList().stream()
                        .map(tenure -> new Holdings.Tenure(Fields.read(tenure.getRangesList()), tenure.getFirstRun()))
                        .toList(),
                notice.getNextRun(),
                Fields.read(notice.getRevokingsList()),
                Fields.read(notice.getEndedsList()),
                notice.getAttemptsList().stream().map(Fields::read).toList(),
                notice.getAttemptsInSegment(),
                notice.getVerdictsList().stream()
                        .map(verdict -> new Holdings.Verdict(
                                Fields.read(verdict.getTransaction()),
                                verdict.getRevision(),
                                STATES.get(verdict.getState())))
                        .toList(),
                notice.getBacklogEntries());
    }

    private static SegmentNotice read(PbSegmentNotice notice) {
        List<RunState> runs = new ArrayList<>(notice.getRunsCount());
        for (PbRun run : notice.getRunsList()) {
            runs.add(new RunState(
                    run.getId(),
                    Fields.read(run.getRangesList()),
                    Fields.read(run.getStart()),
                    Fields.read(run.getWatermark()),
                    Fields.read(run.getPosition())));
        }
        return new SegmentNotice(
                notice.getSession(),
                notice.getNumber(),
                notice.getEntriesSent(),
                notice.getLeaseUntilMillis(),
                notice.getLeaseMillis(),
                readHoldings(notice),
                runs,
                Fields.read(notice.getFinishedsList()),
                notice.isSealed(),
                notice.getIncarnation(),
                Fields.read(notice.getLogEnd()),
                notice.hasKeyNotice() ? read(notice.getKeyNotice()) : null);
    }

    private static KeyNotice read(PbKeyNotice keys) {
        return new KeyNotice(
                keys.getRevision(),
                keys.getRoom(),
                keys.hasStarting() ? KeysCodec.read(keys.getStarting()) : List.of(),
                keys.hasSwept() ? Fields.read(keys.getSwept()) : null,
                keys.getLastOutcome(),
                keys.isOwesDelayed(),
                keys.hasPassage() ? Fields.read(keys.getPassage()) : null,
                Fields.read(keys.getAtEndsList()));
    }
}
