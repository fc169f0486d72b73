package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.broker.internal.lanes.stored.MarkProperties;
import io.entrybuckets.broker.internal.lanes.stored.Stored;
import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.lanes.stored.WriteOrder;
import io.entrybuckets.broker.internal.pulsar.log.ManyGaps;
import io.entrybuckets.broker.internal.pulsar.log.Offsets;
import io.entrybuckets.broker.internal.pulsar.log.OwnershipProof;
import io.entrybuckets.broker.internal.pulsar.version.BrokerVersion;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.Birth;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.bookkeeper.mledger.ManagedLedgerException;
import org.apache.bookkeeper.mledger.Position;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.pulsar.common.api.proto.CommandAck;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps our state in the subscription's cursor. {@link WriteOrder} decides when each write starts.
 *
 * <p>Watermarks ride with the mark-delete position, in one record, and a seek wipes them. Owners and the coordinator's
 * term are cursor properties, which outlive a seek. Writes are started on the event loop, and go on on Pulsar's
 * threads. Any thread may ask what the cursor holds.
 */
final class CursorStore {
    private static final Logger LOG = LoggerFactory.getLogger(CursorStore.class);

    /** Pulsar keeps properties with this prefix when an operator replaces a subscription's own. */
    private static final String INTERNAL = ManagedCursor.CURSOR_INTERNAL_PROPERTY_PREFIX + "entry-buckets.";

    private static final String OWNERS = INTERNAL + "owners";
    private static final String TERM = INTERNAL + "term.v1";
    private static final String BIRTH = INTERNAL + "birth.v1";

    private static final String SOUGHT = INTERNAL + "sought.v1";

    /** One clash may be with a write of Pulsar's own, which a retry gets past. */
    private static final int CLASHES_BEFORE_RELOAD = 3;

    private final SegmentSubscription subscription;
    private final ManagedCursor cursor;
    private final WriteOrder order;
    private final AtomicInteger clashes = new AtomicInteger();
    private @Nullable Watermarks newest;

    CursorStore(SegmentSubscription subscription) {
        this.subscription = subscription;
        this.cursor = subscription.getCursor();
        OwnershipProof ownership = subscription.newOwnershipProof();
        order = new WriteOrder(
                () -> ownership.isProvable(),
                () -> ownership.prove(),
                (what, error) -> LOG.warn(
                        "[{}] Cannot store the {}, and will try again: {}", subscription, what, error.toString()));
    }

    static boolean isOurs(String cursorProperty) {
        return cursorProperty.startsWith(INTERNAL);
    }

    /** Returns the point after the mark-delete position, which Pulsar may put in an empty ledger beyond the log's end. */
    Offset floor() {
        return Offsets.after(cursor.getMarkDeletedPosition())
                .min(Offsets.after(cursor.getManagedLedger().getLastConfirmedEntry()));
    }

    /** A record that cannot be read is left out. That may repeat messages, and loses none. */
    Stored load() {
        Watermarks watermarks = null;
        StoredOwners owners = StoredOwners.NONE;
        try {
            String storedOwners = property(OWNERS);
            owners = storedOwners == null ? owners : StoredOwners.decode(storedOwners);
            watermarks = MarkProperties.read(cursor.getProperties());
        } catch (MalformedException e) {
            LOG.warn("[{}] Starting from the mark-delete position: the cursor has a {}", subscription, e.getMessage());
        }
        return new Stored(floor(), watermarks, owners, System.currentTimeMillis());
    }

    CompletableFuture<Boolean> write(Watermarks watermarks) {
        newest = watermarks;
        return order.writeWatermarks(() -> markDelete(watermarks, subscription::markDelete));
    }

    /** While a write hangs, this leaves the newest watermarks in the cursor's memory, which Pulsar stores as it closes that. */
    CompletableFuture<Void> writeOutOfTurn() {
        Watermarks watermarks = newest;
        return watermarks != null && order.mayPass()
                ? BrokerVersion.throttled(cursor, () -> markDelete(watermarks, subscription::markDeleteInCursor))
                : CompletableFuture.completedFuture(null);
    }

    /** Writes again what the cursor holds, if it has {@link ManyGaps}. */
    CompletableFuture<?> tryBookie() {
        Watermarks watermarks = ManyGaps.areIn(cursor) ? load().watermarks() : null;
        return watermarks == null ? CompletableFuture.completedFuture(null) : write(watermarks);
    }

    /** Deletes single entries in memory. Pulsar stores them with the next write. */
    void delete(List<Offset> entries) {
        if (!order.refusesWrites()) {
            subscription.acknowledgeMessage(
                    entries.stream().map(Offsets::entryOf).toList(), CommandAck.AckType.Individual, Map.of());
        }
    }

    /** Whether the last write of the watermarks has ended, and well. */
    boolean hasStoredWatermarks() {
        return order.hasStoredWatermarks();
    }

    private CompletableFuture<Void> markDelete(
            Watermarks watermarks, BiFunction<Position, Map<String, Long>, CompletableFuture<Void>> write) {
        Map<String, Long> properties = MarkProperties.of(watermarks);
        Offset lowest = watermarks.floor().entryStart();
        Position position = Offsets.lastBefore(lowest.max(Offsets.after(cursor.getMarkDeletedPosition())));
        if (position.compareTo(cursor.getManagedLedger().getLastConfirmedEntry()) > 0) {
            // Pulsar has moved the cursor past the last entry, to an empty ledger. It may refuse to store that
            // position again, and no lane has anything to add to it.
            return CompletableFuture.completedFuture(null);
        }
        return write.apply(position, properties);
    }

    CompletableFuture<Boolean> write(StoredOwners owners) {
        return writeProperty("owners", OWNERS, owners.encode());
    }

    /** Whether members have ever been served from this cursor. */
    boolean hasOwners() {
        return property(OWNERS) != null;
    }

    /** Returns the last coordinator's term, or 0. */
    long term() {
        return Math.max(0, NumberUtils.toInt(property(TERM)));
    }

    CompletableFuture<Boolean> writeTerm(long term) {
        return writeProperty("term", TERM, Long.toString(term));
    }

    String birth() {
        return Objects.requireNonNullElse(property(BIRTH), Birth.NONE);
    }

    CompletableFuture<Boolean> writeBirth(String birth) {
        return writeProperty("birth", BIRTH, birth);
    }

    /** Returns the text of the {@link SoughtIds}. */
    static String soughtIn(ManagedCursor cursor) {
        return Objects.requireNonNullElse(cursor.getCursorProperties(), Map.<String, String>of())
                .getOrDefault(SOUGHT, "");
    }

    CompletableFuture<Boolean> writeSought(String ids) {
        return writeProperty("ids that were sought", SOUGHT, ids);
    }

    void refuseWrites() {
        order.refuseWrites();
    }

    /** Completes when all writes so far have ended, well or not. */
    CompletableFuture<?> idle() {
        return order.idle();
    }

    private @Nullable String property(String key) {
        Map<String, String> properties = cursor.getCursorProperties();
        return properties == null ? null : properties.get(key);
    }

    /** Pulsar would write one for a cursor that is closed, and so spoil the next owner's version of it. */
    private CompletableFuture<Boolean> writeProperty(String what, String key, String value) {
        return order.writeProperty(
                what,
                () -> cursor.isClosed()
                        ? CompletableFuture.failedFuture(KeySharedHost.stopped())
                        : cursor.putCursorProperty(key, value).whenComplete((done, error) -> reloadIfStale(error)));
    }

    /** If the answer to a write is lost, Pulsar keeps the cursor's old version, and every later write fails on it. */
    private void reloadIfStale(@Nullable Throwable error) {
        if (error == null) {
            clashes.set(0);
        } else if (FutureUtil.unwrapCompletionException(error) instanceof ManagedLedgerException.BadVersionException
                && clashes.incrementAndGet() == CLASHES_BEFORE_RELOAD) {
            LOG.warn("[{}] The cursor has changed in the metadata store, so the segment is loaded again", subscription);
            CompletableFuture.runAsync(
                    () -> subscription.getTopic().close(true),
                    subscription.getTopic().getBrokerService().executor());
        }
    }
}
