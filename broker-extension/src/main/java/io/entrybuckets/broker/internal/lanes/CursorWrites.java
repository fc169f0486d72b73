package io.entrybuckets.broker.internal.lanes;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.RetryDelay;
import io.entrybuckets.proto.internal.Time;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides when owners and watermarks are written. Each has one write in flight, and neither waits for the other: owners
 * need the metadata store, and data must flow while that is away.
 *
 * <p>A write of the watermarks doubles as the {@link Proof}, so it is repeated while anything is unacknowledged.
 */
final class CursorWrites implements Proof {

    /** A record with many keys or holes is followed by a rest, which keeps their share of the writes to this rate. */
    private static final int KEY_BYTES_PER_MILLI = 45;

    private static final int USUAL_DEFLATION = 3;

    private final DispatchSettings settings;
    private final LaneTable table;
    private final Host<?> host;

    /** Gives the record as it should be now. */
    private final LongFunction<Watermarks> present;

    /** The last watermarks that this dispatcher wrote. What it loaded may have been in memory only. */
    private @Nullable Watermarks stored;

    private Offset floor;
    private @Nullable Watermarks beingStored;
    private long writtenAtMillis = Time.LONG_AGO;
    private long restMillis;
    private long provenAtMillis = Time.LONG_AGO;
    private long retryWatermarksAtMillis = Time.LONG_AGO;
    private final RetryDelay watermarksRetry = new RetryDelay();
    private long compareAtMillis = Time.NEVER;
    private boolean rewrite;

    /** False while no consumer has a lease that a proof would have to back. */
    private boolean proving = true;

    private long writesBegun;
    private long lastProvingWrite;

    /** Ranges whose owner is not stored yet. A new dispatcher first stores all, to claim its run ids. */
    private Ranges unstored = Ranges.ALL;

    /** Those of them that the write in flight covers, or null if there is none. */
    private @Nullable Ranges beingOwned;

    /** Whether any record of the owners, stored or on its way, may name one. */
    private boolean everOwned;

    private boolean ownersChanged = true;
    private long retryOwnersAtMillis = Time.LONG_AGO;
    private final RetryDelay ownersRetry = new RetryDelay();

    CursorWrites(
            DispatchSettings settings, LaneTable table, Host<?> host, Offset floor, LongFunction<Watermarks> present) {
        this.present = present;
        this.settings = settings;
        this.table = table;
        this.host = host;
        this.floor = floor;
        everOwned = !table.owners().owners().isEmpty();
    }

    /** Notes that the watermarks may have moved. */
    void touch(long nowMillis) {
        long due = Math.max(nowMillis, writtenAtMillis + Math.max(restMillis, settings.watermarkIntervalMillis()));
        compareAtMillis = Math.min(compareAtMillis, due);
    }

    /** Has the watermarks written if they have changed, as soon as their size allows. */
    void writeAfterRest() {
        compareAtMillis = Math.min(compareAtMillis, writtenAtMillis + restMillis);
    }

    /** Has the watermarks written without delay, changed or not. */
    void writeSoon() {
        rewrite = true;
    }

    @Override
    public boolean isFresh(long nowMillis) {
        return nowMillis < provenAtMillis + settings.proofMillis() || !hasBacklog();
    }

    @Override
    public long request() {
        writeSoon();
        return writesBegun + 1;
    }

    @Override
    public boolean isGiven(long ticket) {
        return ticket <= lastProvingWrite;
    }

    void setProving(boolean proving) {
        this.proving = proving;
    }

    void onGranted(Ranges ranges) {
        everOwned = true;
        unstored = unstored.union(ranges);
        beingOwned = beingOwned == null ? null : beingOwned.minus(ranges);
        ownersChanged = true;
    }

    /** Lanes have gone to a consumer that is not stored. They wait only if a stored owner may still be named for them. */
    void onGrantedUnstored(Ranges ranges) {
        if (!everOwned) {
            unstored = unstored.minus(ranges);
        } else if (ownersChanged || beingOwned != null) {
            onGranted(ranges);
        }
    }

    void onOwnersChanged() {
        ownersChanged = true;
    }

    boolean areOwnersStored() {
        return !ownersChanged && beingOwned == null;
    }

    /** A lane gets no run before its owner is stored, or the next broker could give it to another. */
    Ranges unstored() {
        return unstored;
    }

    /** Returns what is known to be durable: null until this dispatcher has written. */
    @Nullable
    Watermarks stored() {
        return stored;
    }

    /** Starts the writes that are due. */
    void advance(long nowMillis) {
        if (ownersDueAtMillis() <= nowMillis) {
            ownersChanged = false;
            beingOwned = unstored;
            host.store(table.owners());
        }
        if (watermarksDueAtMillis() <= nowMillis) {
            compareAtMillis = Time.NEVER;
            Watermarks current = present.apply(nowMillis);
            if (rewrite || proofDueAtMillis() <= nowMillis || !current.equals(stored)) {
                rewrite = false;
                beingStored = current;
                writtenAtMillis = nowMillis;
                restMillis = ((long) current.keys().packed().remaining()
                                + current.parts().sizeBytes() / USUAL_DEFLATION)
                        / KEY_BYTES_PER_MILLI;
                writesBegun++;
                host.store(current);
            }
        }
    }

    void onOwnersStored(boolean success, long nowMillis) {
        if (success) {
            unstored = unstored.minus(requireNonNull(beingOwned));
            ownersRetry.reset();
        }
        beingOwned = null;
        ownersChanged |= !success;
        retryOwnersAtMillis = success ? Time.LONG_AGO : nowMillis + ownersRetry.nextMillis();
    }

    void onWatermarksStored(boolean success, long nowMillis) {
        if (success) {
            stored = requireNonNull(beingStored);
            floor = stored.floor();
            provenAtMillis = writtenAtMillis;
            lastProvingWrite = writesBegun;
            watermarksRetry.reset();
        } else {
            rewrite = true;
        }
        beingStored = null;
        retryWatermarksAtMillis = success ? Time.LONG_AGO : nowMillis + watermarksRetry.nextMillis();
    }

    void close(long nowMillis) {
        Watermarks current = present.apply(nowMillis);
        if (beingStored != null || (rewrite && stored != null) || !current.equals(stored)) {
            host.store(current);
        }
        if (ownersChanged) {
            host.store(table.owners());
        }
    }

    long nextDeadlineMillis() {
        return Math.min(ownersDueAtMillis(), watermarksDueAtMillis());
    }

    private long ownersDueAtMillis() {
        return beingOwned != null || !ownersChanged ? Time.NEVER : retryOwnersAtMillis;
    }

    private long watermarksDueAtMillis() {
        long wantedAtMillis = rewrite ? Time.LONG_AGO : Math.min(compareAtMillis, proofDueAtMillis());
        return beingStored != null ? Time.NEVER : Math.max(retryWatermarksAtMillis, wantedAtMillis);
    }

    private long proofDueAtMillis() {
        return proving && hasBacklog() ? provenAtMillis + settings.proofMillis() / 3 : Time.NEVER;
    }

    private boolean hasBacklog() {
        return floor.isBefore(host.logEnd());
    }
}
