package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** A broker's copy of a cursor, as Pulsar keeps it. A write that fails may have taken effect all the same. */
final class LoadedCursor {
    private final World world;
    private final LoadedSegment loaded;

    /** Changes as soon as a write starts, so it can be ahead of what is durable. */
    private Cursor inMemory;

    private boolean hasLedger;

    /** After a fence has failed a write, Pulsar gives the cursor a ledger that no successor reads. */
    private boolean hasStrayLedger;

    private boolean writesMetadata;

    LoadedCursor(World world, LoadedSegment loaded) {
        this.world = world;
        this.loaded = loaded;
        inMemory = loaded.segment.cursor;
    }

    Cursor read() {
        return inMemory;
    }

    /** The next mark-delete stores it. */
    void delete(List<Offset> entries) {
        inMemory = inMemory.withDeleted(entries, loaded.segment.entries);
    }

    CompletableFuture<Void> markDelete(int era, Watermarks watermarks) {
        Set<Offset> deleted = inMemory.deleted();
        UnaryOperator<Cursor> change = cursor -> cursor.with(watermarks).withDeleted(deleted, loaded.segment.entries);
        if (!hasLedger) {
            hasLedger = true;
            return putProperty(era, change);
        }
        return write(era, change, false);
    }

    CompletableFuture<Void> putProperty(int era, UnaryOperator<Cursor> change) {
        if (writesMetadata) {
            world.scheduler.after(0, () -> {
                throw new Violation(Violation.Promise.WRITE_ORDER, loaded + " has two writes of metadata under way");
            });
        }
        writesMetadata = true;
        return write(era, change, true).whenComplete((done, error) -> writesMetadata = false);
    }

    /** Reads the log's list of ledgers, to which every successor adds one. */
    CompletableFuture<Void> proveOwnership() {
        CompletableFuture<Void> proof = new CompletableFuture<>();
        world.scheduler.after(world.storageMillis(), () -> answer(proof, !loaded.isFenced() && !world.fails()));
        return proof;
    }

    void seek(Offset point) {
        inMemory = inMemory.seekTo(point);
        loaded.segment.cursor = loaded.segment.cursor.seekTo(point);
    }

    void moveFloor(Offset point) {
        inMemory = inMemory.withFloor(point);
        loaded.segment.cursor = loaded.segment.cursor.withFloor(point);
    }

    private CompletableFuture<Void> write(int era, UnaryOperator<Cursor> change, boolean toMetadata) {
        world.lastWriteAtMillis = world.scheduler.nowMillis();
        if (era == world.era) {
            inMemory = change.apply(inMemory);
        }
        CompletableFuture<Void> written = new CompletableFuture<>();
        world.scheduler.after(world.storageMillis(), () -> {
            boolean lands = era == world.era && !loaded.isFenced() && !world.fails();
            if (lands) {
                loaded.segment.cursor = change.apply(loaded.segment.cursor);
            }
            boolean success = (lands || (hasStrayLedger && !toMetadata)) && !world.fails();
            // A broker cannot prove that it owns a sealed log, so there the fence is taken to hold.
            hasStrayLedger |= !toMetadata && loaded.isFenced() && !loaded.sealed;
            world.trace(() -> loaded + " write " + (lands ? "lands" : "is lost") + (success ? "" : ", and fails"));
            answer(written, success);
        });
        return written;
    }

    private void answer(CompletableFuture<Void> request, boolean success) {
        loaded.broker.after(world.dice.between(0, 2), () -> {
            if (success) {
                request.complete(null);
            } else {
                request.completeExceptionally(new IllegalStateException("the storage has failed"));
            }
        });
    }
}
