package io.entrybuckets.golden;

import io.entrybuckets.broker.internal.lanes.stored.Bequest;
import io.entrybuckets.broker.internal.lanes.stored.StoredKeys;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Epoch;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RingMap;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.progress.Attempt;
import io.entrybuckets.proto.internal.progress.DelayReport;
import io.entrybuckets.proto.internal.progress.Holdings;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Passage;
import io.entrybuckets.proto.internal.progress.PendingAck;
import io.entrybuckets.proto.internal.progress.Progress;
import io.entrybuckets.proto.internal.progress.Retry;
import io.entrybuckets.proto.internal.progress.RunState;
import io.entrybuckets.proto.internal.progress.Sweep;
import io.entrybuckets.proto.internal.progress.TransactionId;
import io.entrybuckets.proto.internal.wire.Assignment;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.KeyNotice;
import io.entrybuckets.proto.internal.wire.KeyReport;
import io.entrybuckets.proto.internal.wire.Load;
import io.entrybuckets.proto.internal.wire.Omission;
import io.entrybuckets.proto.internal.wire.Refusal;
import io.entrybuckets.proto.internal.wire.Requests;
import io.entrybuckets.proto.internal.wire.SegmentNotice;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import io.entrybuckets.proto.internal.wire.Stuck;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The values in the golden files. They may gain fields; what they have must stay as it is. */
final class Samples {
    private static final Ranges LOW = Ranges.of(0, 0x3fff);
    private static final Ranges HIGH = Ranges.of(0x8000, 0xffff);
    private static final Ranges BOTH = LOW.union(HIGH);
    private static final Ranges ONE = Ranges.of(9, 9);
    private static final Offset ACKED = new Offset(12, 345, 6);
    private static final Offset HANDED = new Offset(13, 7, 0);
    private static final Offset END = new Offset(14, 1_000, 0);
    private static final Epoch EPOCH = new Epoch(2, 3, 4);
    private static final Attempt ATTEMPT = new Attempt(9, ACKED, 2);
    private static final TransactionId TRANSACTION = new TransactionId(1, 88);

    private static final List<KeyProgress> DONE = List.of(KeyProgress.doneTo(0x70009, END));
    private static final List<KeyProgress> KEYS = List.of(
            new KeyProgress(
                    -9,
                    Offset.START,
                    new Mark(ACKED, HANDED),
                    KeyProgress.Reason.FAILED,
                    3,
                    800,
                    new KeyProgress.Note("caf\u00e9", "no database")),
            new KeyProgress(9, ACKED, Mark.at(ACKED), KeyProgress.Reason.HUNG, 0, 0, null),
            DONE.get(0));

    static final Assignment ASSIGNMENT =
            new Assignment(EPOCH, new TreeMap<>(Map.of(2L, Ranges.ALL, 5L, BOTH)), 7, 5_000);

    static final Refusal REFUSAL = new Refusal(Refusal.Kind.NOT_ENABLED, "topic://a/b/caf\u00e9 is not enabled");

    static final Identity IDENTITY = new Identity(-5, 0xabc, Identity.Role.CONTROL, true);

    static final SegmentReport SEGMENT_REPORT = new SegmentReport(
            31,
            -32,
            true,
            33,
            EPOCH,
            BOTH,
            List.of(new Progress(80, LOW, new Mark(ACKED, HANDED), Mark.at(HANDED))),
            new Requests(
                    LOW,
                    HIGH,
                    ONE,
                    List.of(new Retry(81, ATTEMPT, 500)),
                    List.of(new PendingAck(
                            TRANSACTION, 3, List.of(new Progress(82, HIGH, Mark.at(HANDED), Mark.at(END))), List.of())),
                    true,
                    false),
            1 << 22,
            false,
            OptionalLong.of(83),
            null);

    static final SegmentReport SEGMENT_REPORT_WITH_KEYS = new SegmentReport(
            31,
            -32,
            false,
            33,
            EPOCH,
            BOTH,
            List.of(),
            new Requests(
                    LOW,
                    HIGH,
                    ONE,
                    List.of(),
                    List.of(new PendingAck(TRANSACTION, 3, List.of(), DONE, List.of(HANDED))),
                    false,
                    true),
            1 << 22,
            false,
            OptionalLong.empty(),
            new KeyReport(
                    6,
                    true,
                    KEYS,
                    new Sweep(2, ONE, ACKED, END),
                    KeyReport.Restraint.TOO_MANY_BEHIND,
                    new DelayReport(
                            77,
                            12,
                            List.of(
                                    new DelayReport.Outcome(HANDED, 700),
                                    new DelayReport.Outcome(END, DelayReport.Outcome.ACKNOWLEDGED)),
                            List.of(HANDED)),
                    new Passage(HIGH, Set.of(-9))));

    static final GroupReport GROUP_REPORT = new GroupReport(
            ASSIGNMENT,
            Set.of(0L),
            Set.of(1L),
            new Load(900, 0.75f, 2_500, List.of(new Load.Slice(5, new HashRange(16, 31), 12.5f))),
            new Stuck(6_000, new TreeMap<>(Map.of(5L, LOW))),
            30_000);

    static final SegmentNotice SEGMENT_NOTICE = new SegmentNotice(
            31,
            34,
            35,
            4_968,
            5_000,
            new Holdings(
                    List.of(new Holdings.Tenure(BOTH, 80)),
                    83,
                    HIGH,
                    ONE,
                    List.of(ATTEMPT),
                    4,
                    List.of(
                            new Holdings.Verdict(TRANSACTION, 3, Holdings.State.STORED),
                            new Holdings.Verdict(TRANSACTION, 4, Holdings.State.COMMITTED),
                            new Holdings.Verdict(TRANSACTION, 5, Holdings.State.VOID)),
                    655),
            List.of(new RunState(82, LOW, Mark.at(new Offset(11, 1, 0)), Mark.at(ACKED), HANDED)),
            Ranges.of(1, 2),
            true,
            77,
            END,
            new KeyNotice(6, 24_000, KEYS, HANDED, 12, true, new Passage(LOW, Set.of(-9, 9)), BOTH));

    static final Watermarks WATERMARKS = new Watermarks(
            77,
            List.of(
                    new RingMap.Piece<>(new HashRange(0, 0x7fff), Mark.at(ACKED)),
                    new RingMap.Piece<>(new HashRange(0x8000, 0xffff), Mark.at(HANDED))),
            List.of(new Watermarks.Wait(ATTEMPT, 1_800_000_000_000L, 500)),
            List.of(new Watermarks.Pending(
                    TRANSACTION, -5, 3, List.of(new Watermarks.Part(HIGH, Mark.at(END))), List.of())),
            StoredKeys.NONE,
            ONE);

    static final Watermarks WATERMARKS_WITH_KEYS = new Watermarks(
            77,
            WATERMARKS.lanes(),
            List.of(),
            List.of(new Watermarks.Pending(TRANSACTION, -5, 3, List.of(), DONE)),
            StoredKeys.of(KEYS, 1_800_000_000_000L),
            ONE);

    static final Watermarks WATERMARKS_WITH_PARTS = new Watermarks(
            77,
            WATERMARKS.lanes(),
            List.of(),
            List.of(new Watermarks.Pending(TRANSACTION, -5, 3, List.of(), List.of(), List.of(HANDED))),
            StoredKeys.NONE,
            Ranges.NONE,
            new StoredParts(
                    IntStream.range(0, Slices.COUNT)
                            .mapToObj(slice -> slice % 2 == 0 ? END : Offset.START)
                            .toList(),
                    List.of(new StoredParts.Hole(HANDED, 5, BitSet.valueOf(new long[] {0x102}))),
                    12,
                    ACKED.entryStart(),
                    END,
                    new StoredParts.Span(HANDED, END),
                    true,
                    List.of(new Bequest(
                            Collections.nCopies(Slices.COUNT, END),
                            List.of(new StoredParts.Hole(ACKED.entryStart(), 9, BitSet.valueOf(new long[] {6}))),
                            new StoredParts.Span(ACKED.entryStart(), HANDED)))));

    static final Omission OMISSION = new Omission(HANDED, BitSet.valueOf(new long[] {0x205}));

    static final StoredOwners OWNERS =
            new StoredOwners(900, List.of(new StoredOwners.Owner(-5, 80, LOW), new StoredOwners.Owner(7, 81, HIGH)));

    private Samples() {}
}
