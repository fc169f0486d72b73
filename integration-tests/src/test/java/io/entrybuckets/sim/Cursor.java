package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Offset;

/** What a subscription keeps in a segment. The watermarks are null until the first write, and after a seek. */
record Cursor(Offset floor, Watermarks watermarks, StoredOwners owners, long term) {
    Cursor with(Watermarks next) {
        return new Cursor(floor.max(next.floor().entryStart()), next, owners, term);
    }

    Cursor with(StoredOwners next) {
        return new Cursor(floor, watermarks, next, term);
    }

    Cursor withFloor(Offset next) {
        return new Cursor(floor.max(next), watermarks, owners, term);
    }

    Cursor withTerm(long next) {
        return new Cursor(floor, watermarks, owners, next);
    }

    Cursor seekTo(Offset point) {
        return new Cursor(point, null, owners, term);
    }
}
