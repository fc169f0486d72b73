package io.entrybuckets.client.internal.member;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import org.jspecify.annotations.Nullable;

/**
 * Where the messages of one entry stand in the log.
 *
 * @param firstChunk where its message begins, if the entry is the last chunk of one
 * @param cap the first chunk of the oldest message that was unfinished when the entry came
 */
record Places(
        Offset start,
        int size,
        @Nullable Offset firstChunk,
        @Nullable Offset cap) {
    Places(Batch<?> batch, @Nullable Offset cap) {
        this(batch.start(), batch.size(), batch.firstChunk(), cap);
    }

    Offset of(int index) {
        return index == size
                ? Offset.after(start.ledger(), start.entry())
                : new Offset(start.ledger(), start.entry(), index);
    }

    /** Returns the mark from which a message, and all that follow it, come whole. */
    Mark before(int index) {
        Offset point = of(index);
        Offset resume = index < size && firstChunk != null ? firstChunk : point;
        return new Mark(cap == null ? resume : cap.min(resume), point);
    }

    /** Returns the index of the first message that is not before a point. A batch that is still encrypted is one message. */
    int firstFrom(Offset point) {
        if (point.entryStart().equals(start)) {
            return point.index() < size ? point.index() : 0;
        }
        return point.isBefore(start) ? 0 : size;
    }
}
