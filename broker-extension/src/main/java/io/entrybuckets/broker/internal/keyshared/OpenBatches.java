package io.entrybuckets.broker.internal.keyshared;

import io.entrybuckets.broker.internal.lanes.log.LogEntry;
import io.entrybuckets.broker.internal.lanes.log.Traits;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.OpenBatch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The batches that were opened last, so that the consumers who share one need it opened once. */
final class OpenBatches<E> {
    private static final int UNREADABLE_BYTES = 128;

    private final StockHost<E> host;
    private final Predicate<Offset> inWindow;

    /** The one that was used longest ago is first. Empty for one that cannot be opened. */
    private final Map<Offset, Optional<OpenBatch>> batches = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);

    private long bytes;

    OpenBatches(StockHost<E> host, Predicate<Offset> inWindow) {
        this.host = host;
        this.inWindow = inWindow;
    }

    /** Returns null for an entry that cannot be opened. The work is charged to the seat. */
    @Nullable
    OpenBatch open(LogEntry<E> entry, Seat<E> seat) {
        if (entry.traits().form() != Traits.Form.BATCH) {
            return null;
        }
        Optional<OpenBatch> batch = batches.get(entry.start());
        if (batch == null) {
            trim();
            batch = Optional.ofNullable(host.open(entry));
            batches.put(entry.start(), batch);
            bytes += sizeOf(batch);
            seat.onWorked(batch.map(OpenBatch::heldBytes).orElse(Seat.MAX_TURN_BYTES));
        }
        return batch.orElse(null);
    }

    /** Drops the oldest, for as long as they are over the limit or the window has dropped them too. */
    void trim() {
        long limitBytes = host.openLimitBytes(bytes);
        for (var oldest = batches.entrySet().iterator(); oldest.hasNext(); oldest.remove()) {
            Map.Entry<Offset, Optional<OpenBatch>> batch = oldest.next();
            if (bytes <= limitBytes && inWindow.test(batch.getKey())) {
                return;
            }
            bytes -= sizeOf(batch.getValue());
        }
        host.openLimitBytes(0);
    }

    long bytes() {
        return bytes;
    }

    private static long sizeOf(Optional<OpenBatch> batch) {
        return batch.map(OpenBatch::heldBytes).orElse((long) UNREADABLE_BYTES);
    }
}
