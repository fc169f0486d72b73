package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.pb.PbDeflated;
import io.entrybuckets.proto.internal.pb.PbKeyTable;
import io.entrybuckets.proto.internal.pb.PbPoints;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** A list of keys as {@code Keys.proto} lays it out, deflated. The reader throws an unchecked exception on bad input. */
public final class KeysCodec {
    private static final Offset ORIGIN = Offset.before(0, 0);
    private static final List<KeyProgress.Reason> REASONS = List.of(KeyProgress.Reason.values());

    private KeysCodec() {}

    /** Writes nothing for an empty list. A reader gets the keys in the order of their hashes. */
    public static void write(List<KeyProgress> keys, Supplier<PbDeflated> out) {
        if (!keys.isEmpty()) {
            Deflated.write(tableOf(keys).toByteArray(), out.get());
        }
    }

    public static List<KeyProgress> read(PbDeflated keys) {
        PbKeyTable table = new PbKeyTable();
        table.parseFrom(Deflated.read(keys, "keys"));
        return keysOf(table);
    }

    private static PbKeyTable tableOf(List<KeyProgress> keys) {
        PbKeyTable table = new PbKeyTable();
        PbPoints points = table.setPoints();
        PbPoints resumes = table.setResumes();
        PbPoints dones = table.setDonePoints();
        long previous = 0;
        for (KeyProgress key :
                keys.stream().sorted(Comparator.comparingInt(KeyProgress::key)).toList()) {
            KeyProgress.Note note = key.note();
            if (note != null) {
                table.addNote().setRow(table.getStepsCount()).setKey(note.key()).setError(note.error());
            }
            table.addStep(key.key() - previous);
            previous = key.key();
            table.addReason(key.isBehind() ? 1 + REASONS.indexOf(key.reason()) : 0);
            table.addAttempt(key.attempts());
            table.addWait(key.dueMillis());
            Offset point = key.furthest();
            add(point, ORIGIN, points);
            add(key.from() == null ? point : key.from().resume(), point, resumes);
            table.addDone(!key.done().equals(Offset.START));
            if (!key.done().equals(Offset.START)) {
                add(key.done(), point, dones);
            }
        }
        return table;
    }

    private static List<KeyProgress> keysOf(PbKeyTable table) {
        Map<Integer, KeyProgress.Note> notes = new HashMap<>();
        table.getNotesList()
                .forEach(note -> notes.put(note.getRow(), new KeyProgress.Note(note.getKey(), note.getError())));
        List<KeyProgress> keys = new ArrayList<>();
        for (int row = 0, key = 0, dones = 0; row < table.getStepsCount(); row++) {
            key = Math.toIntExact(key + table.getStepAt(row));
            int reason = table.getReasonAt(row);
            long waitMillis = table.getWaitAt(row);
            if (waitMillis < 0 || waitMillis > KeyProgress.MAX_WAIT_MILLIS) {
                throw new IllegalArgumentException("one of its keys waits for " + waitMillis + " ms");
            }
            Offset point = at(table.getPoints(), row, ORIGIN);
            keys.add(new KeyProgress(
                    key,
                    table.getDoneAt(row) ? at(table.getDonePoints(), dones++, point) : Offset.START,
                    reason == 0 ? null : new Mark(at(table.getResumes(), row, point), point),
                    REASONS.get(reason < 1 || reason > REASONS.size() ? 0 : reason - 1),
                    table.getAttemptAt(row),
                    waitMillis,
                    notes.get(row)));
        }
        return keys;
    }

    private static void add(Offset point, Offset base, PbPoints out) {
        out.addLedger(point.ledger() - base.ledger());
        out.addEntry(point.entry() - base.entry());
        out.addSlot(point.index() - base.index());
    }

    /** Equal points are one object, since a broker keeps thousands. */
    private static Offset at(PbPoints points, int row, Offset base) {
        Offset point = new Offset(
                base.ledger() + points.getLedgerAt(row),
                base.entry() + points.getEntryAt(row),
                Math.toIntExact(base.index() + points.getSlotAt(row)));
        return point.equals(base) ? base : point;
    }
}
