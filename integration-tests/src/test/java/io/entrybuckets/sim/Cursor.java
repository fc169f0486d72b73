package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Offset;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a subscription keeps in a segment. The watermarks are null until the first write, and after a seek.
 *
 * @param deleted the entries that are done beyond the floor
 */
record Cursor(Offset floor, Watermarks watermarks, StoredOwners owners, long term, Set<Offset> deleted) {
    Cursor with(Watermarks next) {
        return new Cursor(floor.max(next.floor().entryStart()), next, owners, term, deleted);
    }

    Cursor with(StoredOwners next) {
        return new Cursor(floor, watermarks, next, term, deleted);
    }

    Cursor withFloor(Offset next) {
        return new Cursor(floor.max(next), watermarks, owners, term, deleted);
    }

    Cursor withTerm(long next) {
        return new Cursor(floor, watermarks, owners, next, deleted);
    }

    /** As in Pulsar, the floor moves over the deleted entries that follow it. */
    Cursor withDeleted(Collection<Offset> more, List<Entry> log) {
        Set<Offset> all = new TreeSet<>(deleted);
        all.addAll(more);
        Offset next = log.stream()
                .filter(entry -> !entry.start().isBefore(floor))
                .takeWhile(entry -> all.contains(entry.start()))
                .map(Entry::end)
                .reduce(floor, Offset::max);
        return new Cursor(next, watermarks, owners, term, all);
    }

    boolean hasDeleted(Entry entry) {
        return deleted.contains(entry.start());
    }

    Cursor seekTo(Offset point) {
        return new Cursor(point, null, owners, term, Set.of());
    }
}
