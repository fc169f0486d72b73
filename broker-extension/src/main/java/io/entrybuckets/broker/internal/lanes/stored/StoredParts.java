package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.pb.PbWatermarks;
import io.entrybuckets.proto.internal.wire.Fields;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the watermarks cannot say of a subscription that serves stock consumers.
 *
 * @param next for each slice, the entry before which all is acknowledged but the holes; {@link Offset#START} if its
 *     watermarks say it all. Empty if that is so for every slice
 * @param holes in order
 * @param holeMessages about how many of their messages are not acknowledged
 * @param spreadFrom the entry from which keyless messages are spread, or null if they all go by hash 1
 * @param spreadTo the entry from which they no longer are, or null
 * @param delayed where an entry with a delivery time is over only if the cursor has deleted it, or null
 * @param honoursDelays whether members' runs may have passed such entries since
 * @param bequests the oldest first
 */
public record StoredParts(
        List<Offset> next,
        List<Hole> holes,
        long holeMessages,
        @Nullable Offset spreadFrom,
        @Nullable Offset spreadTo,
        @Nullable Span delayed,
        boolean honoursDelays,
        List<Bequest> bequests) {
    public static final StoredParts NONE = new StoredParts(List.of(), List.of(), 0, null, null, null, false, List.of());

    /** About what a hole takes in the table, beside its bits. */
    private static final int HOLE_BYTES = 14;

    /** An entry that is unfinished in some slices, though later ones are done, and its messages that are acknowledged. */
    public record Hole(Offset entry, long slices, BitSet done) {
        public int sizeBytes() {
            return HOLE_BYTES + done.length() / Byte.SIZE;
        }
    }

    /** The entries from one point up to another. */
    public record Span(Offset from, Offset to) {}

    public int sizeBytes() {
        return holes.stream().mapToInt(Hole::sizeBytes).sum()
                + bequests.stream().mapToInt(Bequest::sizeBytes).sum();
    }

    /** Returns the mean, and at least 1. */
    public double messagesPerHole() {
        return holes.isEmpty() ? 1 : Math.max(1, (double) holeMessages / holes.size());
    }

    /** Returns the points that must lie within the log. */
    Stream<Offset> points() {
        return Stream.of(
                        next.stream(),
                        Stream.ofNullable(delayed).map(Span::to),
                        bequests.stream().map(Bequest::end))
                .flatMap(points -> points);
    }

    void write(PbWatermarks out) {
        if (!next.isEmpty()) {
            new PartTable(next, holes).write(out.setPartTable());
        }
        bequests.forEach(bequest -> bequest.write(out.addBequest()));
        if (holeMessages > 0) {
            out.setHoleMessages(holeMessages);
        }
        if (spreadFrom != null) {
            Fields.write(spreadFrom, out.setSpreadFrom());
        }
        if (spreadTo != null) {
            Fields.write(spreadTo, out.setSpreadTo());
        }
        if (honoursDelays) {
            out.setHonoursDelays(true);
        }
        if (delayed != null) {
            Fields.write(delayed.from(), out.setDelayedFrom());
            Fields.write(delayed.to(), out.setDelayedTo());
        }
    }

    /** Throws an unchecked exception on bad input. */
    static StoredParts read(PbWatermarks stored) {
        PartTable table =
                stored.hasPartTable() ? PartTable.read(stored.getPartTable()) : new PartTable(List.of(), List.of());
        return new StoredParts(
                table.next(),
                table.holes(),
                stored.hasHoleMessages() ? stored.getHoleMessages() : 0,
                stored.hasSpreadFrom() ? Fields.read(stored.getSpreadFrom()) : null,
                stored.hasSpreadTo() ? Fields.read(stored.getSpreadTo()) : null,
                stored.hasDelayedFrom()
                        ? new Span(Fields.read(stored.getDelayedFrom()), Fields.read(stored.getDelayedTo()))
                        : null,
                stored.isHonoursDelays() || stored.hasDelayedFrom(),
                stored.getBequestsList().stream().map(Bequest::read).toList());
    }
}
