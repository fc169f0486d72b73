package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.Time;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when owners and watermarks are written. Each has one write in flight, and neither waits for the other: owners
 * need the metadata store, and data must flow while that is away.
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

    /** Gives the record as it should be now. */
    private final Supplier<Watermarks> present;

    /** The last watermarks that this dispatcher wrote. What it loaded may have been in memory only. */
    private @Nullable Watermarks stored;

    private Offset floor;
    private @Nullable Watermarks beingStored;
    private long writtenAtMillis = Time.LONG_AGO;
    private long provenAtMillis = Time.LONG_AGO;
    private long retryWatermarksAtMillis = Time.LONG_AGO;
    private long compareAtMillis = Time.NEVER;
    private boolean rewrite;
    private boolean storingOwners;
    private long retryOwnersAtMillis = Time.LONG_AGO;

    Checkpoints(DispatchSettings settings, LaneTable table, Host<?, ?> host, Supplier<Watermarks> present) {
        this.present = present;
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

    /** Returns what is known to be durable: null until this dispatcher has written. */
    @Nullable
    Watermarks stored() {
        return stored;
    }

    /** Starts the writes that are due, and returns whether one of the watermarks is among them. */
    boolean advance(long nowMillis) {
        if (ownersDueAtMillis() <= nowMillis) {
            storingOwners = true;
            host.store(table.ownersToStore());
        }
        if (watermarksDueAtMillis() <= nowMillis) {
            compareAtMillis = Time.NEVER;
            Watermarks current = present.get();
            if (rewrite || proofDueAtMillis() <= nowMillis || !current.equals(stored)) {
                rewrite = false;
                beingStored = current;
                writtenAtMillis = nowMillis;
                host.store(current);
                return true;
            }
        }
        return false;
    }

    void onOwnersStored(boolean success, long nowMillis) {
        table.ownersStored(success);
        storingOwners = false;
        retryOwnersAtMillis = success ? Time.LONG_AGO : nowMillis + RETRY_MILLIS;
    }

    void onWatermarksStored(boolean success, long nowMillis) {
        if (success) {
            stored = requireNonNull(beingStored);
            floor = stored.floor();
            provenAtMillis = writtenAtMillis;
        } else {
            rewrite = true;
        }
        beingStored = null;
        retryWatermarksAtMillis = success ? Time.LONG_AGO : nowMillis + RETRY_MILLIS;
    }

    void close() {
        Watermarks current = present.get();
        if (beingStored != null || !current.equals(stored)) {
            host.store(current);
        }
        if (table.ownersChanged()) {
            host.store(table.ownersToStore());
        }
    }

    long nextDeadlineMillis() {
        return Math.min(ownersDueAtMillis(), watermarksDueAtMillis());
    }

    private long ownersDueAtMillis() {
        return storingOwners || !table.ownersChanged() ? Time.NEVER : retryOwnersAtMillis;
    }

    private long watermarksDueAtMillis() {
        long wantedAtMillis = rewrite ? Time.LONG_AGO : Math.min(compareAtMillis, proofDueAtMillis());
        return beingStored != null ? Time.NEVER : Math.max(retryWatermarksAtMillis, wantedAtMillis);
    }

    private long proofDueAtMillis() {
        return hasBacklog() ? provenAtMillis + settings.leaseMillis() / 3 : Time.NEVER;
    }

    private boolean hasBacklog() {
        return floor.isBefore(host.logEnd());
    }
}
