package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.pb.PbPart;
import io.entrybuckets.proto.internal.pb.PbPending;
import io.entrybuckets.proto.internal.pb.PbWatermark;
import io.entrybuckets.proto.internal.pb.PbWatermarks;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Fields;
import io.entrybuckets.proto.internal.wire.KeysCodec;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/**
 * How far each lane is acknowledged, as it is stored with the cursor's mark-delete position.
 *
 * @param incarnation progress made in runs below this id is void; a seek wipes the record, which replaces it
 * @param ended the ranges of a sealed segment that are over for every key
 */
public record Watermarks(
        long incarnation,
        List<RingMap.Piece<Mark>> lanes,
        List<Wait> waits,
        List<Pending> pending,
        StoredKeys keys,
        Ranges ended,
        StoredParts parts) {
    /** A hash that gets no run before a time on the wall clock, which unlike our own means the same on the next broker. */
    public record Wait(Attempt attempt, long dueAtWallMillis, long delayMillis) {}

    /** Watermarks that apply if a transaction commits, and the delayed entries that are over then. */
    public record Pending(
            TransactionId transaction,
            long memberId,
            int revision,
            List<Part> parts,
            List<KeyProgress> keys,
            List<Offset> delayed) {
        public Pending(
                TransactionId transaction, long memberId, int revision, List<Part> parts, List<KeyProgress> keys) {
            this(transaction, memberId, revision, parts, keys, List.of());
        }
    }

    public record Part(Ranges ranges, Mark acked) {}

    private static final int VERSION = 1;

    /** A broker that ignored the keys would mark their messages as done. */
    private static final int VERSION_WITH_KEYS = 2;

    /** Likewise for delayed messages, and for keyless ones that are spread. */
    private static final int VERSION_WITH_PARTS = 3;

    public Watermarks(
            long incarnation,
            List<RingMap.Piece<Mark>> lanes,
            List<Wait> waits,
            List<Pending> pending,
            StoredKeys keys,
            Ranges ended) {
        this(incarnation, lanes, waits, pending, keys, ended, StoredParts.NONE);
    }

    public Watermarks(long incarnation, List<RingMap.Piece<Mark>> lanes) {
        this(incarnation, lanes, List.of(), List.of(), StoredKeys.NONE, Ranges.NONE);
    }

    /** Returns the lowest point that anything resumes at: the mark-delete position lies just before its entry. */
    public Offset floor() {
        Offset lowest = lanes.stream()
                .map(lane -> lane.value().resume())
                .reduce(Offset::min)
                .orElseThrow();
        lowest = keys.lowest() == null ? lowest : lowest.min(keys.lowest());
        return parts.delayed() == null ? lowest : lowest.min(parts.delayed().from());
    }

    /** Returns the ranges that are over for every key, in a segment that is sealed at a point. */
    public Ranges finished(Offset point) {
        return keys.lowest() != null || parts.delayed() != null ? ended : lanesAt(point);
    }

    /** Returns the ranges whose watermarks have reached a point. */
    public Ranges lanesAt(Offset point) {
        return Ranges.of(lanes.stream()
                .filter(lane -> !lane.value().isBefore(point))
                .map(RingMap.Piece::range)
                .toList());
    }

    public String encode() {
        PbWatermarks out = new PbWatermarks().setVersion(VERSION).setIncarnation(incarnation);
        if (!keys.isEmpty()) {
            out.setVersion(VERSION_WITH_KEYS)
                    .setKeysAsOf(keys.asOfWallMillis())
                    .setKeyTable()
                    .copyFrom(keys.message());
        }
        if (!parts.equals(StoredParts.NONE)) {
            parts.write(out.setVersion(VERSION_WITH_PARTS));
        }
        Fields.write(ended, out::addEnded);
        for (RingMap.Piece<Mark> lane : lanes) {
            Fields.write(
                    lane.value(), out.addLane().setStart(lane.range().start()).setOffset());
        }
        waits.forEach(wait -> Fields.write(
                wait.attempt(),
                out.addWait()
                        .setDueAt(wait.dueAtWallMillis())
                        .setDelayMillis(wait.delayMillis())
                        .setAttempt()));
        for (Pending ack : pending) {
            PbPending stored = out.addPending().setMember(ack.memberId()).setRevision(ack.revision());
            Fields.write(ack.transaction(), stored.setTransaction());
            KeysCodec.write(ack.keys(), stored::setKeyTable);
            Fields.writeEntries(ack.delayed(), stored::addDelayed);
            for (Part part : ack.parts()) {
                PbPart storedPart = stored.addPart();
                Fields.write(part.ranges(), storedPart::addRange);
                Fields.write(part.acked(), storedPart.setAcked());
            }
        }
        return Base64.getEncoder().encodeToString(out.toByteArray());
    }

    public static Watermarks decode(String text) throws MalformedException {
        try {
            PbWatermarks stored = new PbWatermarks();
            stored.parseFrom(Base64.getDecoder().decode(text));
            Fields.checkVersion(stored.getVersion(), VERSION_WITH_PARTS);
            if (stored.getLanesCount() == 0 || stored.getLaneAt(0).getStart() != 0) {
                throw new IllegalArgumentException("its lanes do not cover the ring");
            }
            List<RingMap.Piece<Mark>> lanes = new ArrayList<>();
            for (int i = 0; i < stored.getLanesCount(); i++) {
                PbWatermark lane = stored.getLaneAt(i);
                boolean last = i + 1 == stored.getLanesCount();
                int end = last ? HashRange.MAX_HASH : stored.getLaneAt(i + 1).getStart() - 1;
                lanes.add(new RingMap.Piece<>(new HashRange(lane.getStart(), end), Fields.read(lane.getOffset())));
            }
            return new Watermarks(
                    StoredOwners.checkRunId(stored.getIncarnation()),
                    lanes,
                    stored.getWaitsList().stream()
                            .map(wait ->
                                    new Wait(Fields.read(wait.getAttempt()), wait.getDueAt(), wait.getDelayMillis()))
                            .toList(),
                    stored.getPendingsList().stream().map(Watermarks::read).toList(),
                    stored.hasKeyTable()
                            ? StoredKeys.read(stored.getKeyTable(), stored.getKeysAsOf())
                            : StoredKeys.NONE,
                    Fields.read(stored.getEndedsList()),
                    StoredParts.read(stored));
        } catch (RuntimeException e) {
            throw new MalformedException("record of watermarks", e);
        }
    }

    private static Pending read(PbPending stored) {
        List<Part> parts = stored.getPartsList().stream()
                .map(part -> new Part(Fields.read(part.getRangesList()), Fields.read(part.getAcked())))
                .toList();
        return new Pending(
                Fields.read(stored.getTransaction()),
                stored.getMember(),
                stored.getRevision(),
                parts,
                stored.hasKeyTable() ? KeysCodec.read(stored.getKeyTable()) : List.of(),
                Fields.readEntries(stored.getDelayedsList()));
    }

    /** Whether nothing in the record lies beyond a log's end, as it would if a client had made it up. */
    boolean isWithin(Offset logEnd) {
        return Stream.concat(
                                lanes.stream().map(RingMap.Piece::value),
                                pending.stream()
                                        .flatMap(ack -> ack.parts().stream())
                                        .map(Part::acked))
                        .map(Mark::passed)
                        .noneMatch(logEnd::isBefore)
                && Stream.concat(keys.at(0).stream(), pending.stream().flatMap(ack -> ack.keys().stream()))
                        .map(KeyProgress::furthest)
                        .noneMatch(logEnd::isBefore)
                && parts.points().noneMatch(logEnd::isBefore);
    }
}
