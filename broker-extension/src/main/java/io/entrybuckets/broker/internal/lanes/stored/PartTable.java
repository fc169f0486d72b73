package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.broker.internal.lanes.stored.StoredParts.Hole;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Slices;
import io.entrybuckets.proto.internal.pb.PbDeflated;
import io.entrybuckets.proto.internal.pb.PbEntries;
import io.entrybuckets.proto.internal.pb.PbPartTable;
import io.entrybuckets.proto.internal.wire.Deflated;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The stored form of how far each slice is, and of the holes before that. */
record PartTable(List<Offset> next, List<Hole> holes) {
    void write(PbDeflated out) {
        PbPartTable table = new PbPartTable();
        write(next, table.setNext());
        write(holes.stream().map(Hole::entry).toList(), table.setHoles());
        for (Hole hole : holes) {
            table.addMask(hole.slices());
            table.addDone(hole.done().toByteArray());
        }
        Deflated.write(table.toByteArray(), out);
    }

    /** Throws an unchecked exception on bad input. */
    static PartTable read(PbDeflated stored) {
        PbPartTable table = new PbPartTable();
        table.parseFrom(Deflated.read(stored, "parts"));
        List<Offset> next = read(table.getNext());
        if (next.size() != Slices.COUNT) {
            throw new IllegalArgumentException("it has " + next.size() + " slices");
        }
        List<Hole> holes = new ArrayList<>();
        for (Offset entry : read(table.getHoles())) {
            holes.add(new Hole(entry, table.getMaskAt(holes.size()), BitSet.valueOf(table.getDoneAt(holes.size()))));
        }
        return new PartTable(next, holes);
    }

    private static void write(List<Offset> entries, PbEntries out) {
        Offset previous = Offset.before(0, 0);
        for (Offset entry : entries) {
            out.addLedger(entry.ledger() - previous.ledger());
            out.addNumber(entry.entry() - previous.entry());
            previous = entry;
        }
    }

    private static List<Offset> read(PbEntries stored) {
        List<Offset> entries = new ArrayList<>();
        Offset entry = Offset.before(0, 0);
        for (int row = 0; row < stored.getLedgersCount(); row++) {
            entry = Offset.before(entry.ledger() + stored.getLedgerAt(row), entry.entry() + stored.getNumberAt(row));
            entries.add(entry);
        }
        return entries;
    }
}
