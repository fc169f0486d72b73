package io.entrybuckets.broker.internal.lanes;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import org.jspecify.annotations.Nullable;

/**
 * Decides when owners and watermarks are written, one write at a time.
 *
 * <p>A write of the watermarks doubles as proof that this broker still owns the segment, since the next owner fences
 * the cursor. While anything is unacknowledged, leases and entries go out only within one lease of such a proof. So a
 * deposed broker's last lease ends within two, which is how long its successor holds stored owners' lanes.
 */
final class Checkpoints {
    private static final int RETRY_MILLIS = 100;

    private final DispatchSettings settings;
    private final LaneTable table;
    private final Host<?, ?> host;

    /** The last watermarks that this dispatcher wrote. What it loaded may have been in memory only. */
    private @Nullable Watermarks stored;

    private Offset floor;
    private boolean writing;
    private @Nullable Watermarks beingStored;
    private long writtenAtMillis = Time.LONG_AGO;
    private long provenAtMillis = Time.LONG_AGO;
    private long retryAtMillis = Time.LONG_AGO;
    private long compareAtMillis = Time.NEVER;
    private boolean rewrite;
    private boolean ownersWentLast;

    Checkpoints(DispatchSettings settings, LaneTable table, Host<?, ?> host) {
        this.settings = settings;
        this.table = table;
        this.host = host;
        this.floor = table.lowestWatermark(Ranges.ALL);
    }

    /** Notes that the watermarks may have moved. */
    void touch(long nowMillis) {
        long due = Math.max(nowMillis, writtenAtMillis + settings.watermarkIntervalMillis());
        compareAtMillis = Math.min(compareAtMillis, due);
    }

    /** Has the watermarks written without delay, changed or not. */
    void writeSoon() {
        rewrite = true;
    }

    /** Whether leases and entries may go out. */
    boolean isOwnerOfSegment(long nowMillis) {
        return nowMillis < provenAtMillis + settings.leaseMillis() || !hasBacklog();
    }

    /** Returns the ranges that are durably acknowledged up to the end of a sealed segment, or null if unknown. */
    @Nullable
    Ranges finished(Offset end) {
        return stored == null ? null : stored.reaching(end);
    }

    /** Starts a write if one is due. {@code refresh} brings the table's watermarks up to date. */
    void advance(Runnable refresh, long nowMillis) {
        if (writing || nowMillis < retryAtMillis) {
            return;
        }
        boolean mustWrite = rewrite || proofDueAtMillis() <= nowMillis;
        // Owners first, as a handover waits for them, but never so often that the proof starves.
        if (table.ownersChanged() && !(mustWrite && ownersWentLast)) {
            writing = true;
            ownersWentLast = true;
            host.store(table.ownersToStore());
        } else if (mustWrite || compareAtMillis <= nowMillis) {
            refresh.run();
            compareAtMillis = Time.NEVER;
            Watermarks current = table.watermarks();
            if (mustWrite || !current.equals(stored)) {
                writing = true;
                ownersWentLast = false;
                rewrite = false;
                beingStored = current;
                writtenAtMillis = nowMillis;
                host.store(current);
            }
        }
    }

    void onStored(boolean success, long nowMillis) {
        if (beingStored == null) {
            table.ownersStored(success);
        } else if (success) {
            stored = beingStored;
            floor = stored.floor();
            provenAtMillis = writtenAtMillis;
        } else {
            rewrite = true;
        }
        writing = false;
        beingStored = null;
        retryAtMillis = success ? Time.LONG_AGO : nowMillis + RETRY_MILLIS;
    }

    void close() {
        Watermarks current = table.watermarks();
        if (beingStored != null || !current.equals(stored)) {
            host.store(current);
        }
        if (table.ownersChanged()) {
            host.store(table.ownersToStore());
        }
    }

    long nextDeadlineMillis() {
        if (writing) {
            return Time.NEVER;
        }
        boolean waiting = rewrite || table.ownersChanged();
        return Math.max(retryAtMillis, waiting ? Time.LONG_AGO : Math.min(compareAtMillis, proofDueAtMillis()));
    }

    private long proofDueAtMillis() {
        return hasBacklog() ? provenAtMillis + settings.leaseMillis() / 3 : Time.NEVER;
    }

    private boolean hasBacklog() {
        return floor.isBefore(host.logEnd());
    }
}
