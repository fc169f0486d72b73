package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.broker.internal.lanes.stored.StoredParts.Hole;
import io.entrybuckets.broker.internal.lanes.stored.StoredParts.Span;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.pb.PbBequest;
import io.entrybuckets.proto.internal.wire.Fields;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What stock consumers had acknowledged in some slices when those went to members. It stays true, whoever has them later.
 *
 * @param next for each slice, the entry before which all is acknowledged but the holes and the delayed entries
 * @param holes in order
 * @param spread where keyless messages counted in other slices than the first, or null
 */
public record Bequest(
        List<Offset> next, List<Hole> holes, @Nullable Span spread) {
    /** Returns the entry from which it says nothing. */
    public Offset end() {
        return next.stream().reduce(Offset.START, Offset::max);
    }

    public int sizeBytes() {
        return holes.stream().mapToInt(Hole::sizeBytes).sum();
    }

    void write(PbBequest out) {
        new PartTable(next, holes).write(out.setPartTable());
        if (spread != null) {
            Fields.write(spread.from(), out.setSpreadFrom());
            Fields.write(spread.to(), out.setSpreadTo());
        }
    }

    static Bequest read(PbBequest stored) {
        PartTable table = PartTable.read(stored.getPartTable());
        return new Bequest(
                table.next(),
                table.holes(),
                stored.hasSpreadFrom()
                        ? new Span(Fields.read(stored.getSpreadFrom()), Fields.read(stored.getSpreadTo()))
                        : null);
    }
}
