package io.entrybuckets.sim;

import io.entrybuckets.proto.internal.Offset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** A broker's copy of a cursor. Writes go one at a time; one that fails may have taken effect all the same. */
final class CursorStore {
    private record Write(int era, UnaryOperator<Cursor> change, Consumer<Boolean> answer) {}

    private final World world;
    private final LoadedSegment loaded;
    private final Queue<Write> writes = new ArrayDeque<>();
    private final List<Runnable> waitingForIdle = new ArrayList<>();

    /** Changes as soon as a write starts, so it can be ahead of what is durable. */
    private Cursor inMemory;

    CursorStore(World world, LoadedSegment loaded) {
        this.world = world;
        this.loaded = loaded;
        inMemory = loaded.segment.cursor;
    }

    Cursor read() {
        return inMemory;
    }

    void write(int era, UnaryOperator<Cursor> change, Consumer<Boolean> answer) {
        world.lastWriteAtMillis = world.scheduler.nowMillis();
        writes.add(new Write(era, change, answer));
        if (writes.size() == 1) {
            start(writes.element());
        }
    }

    void whenIdle(Runnable task) {
        if (writes.isEmpty()) {
            task.run();
        } else {
            waitingForIdle.add(task);
        }
    }

    void seek(Offset point) {
        inMemory = inMemory.seekTo(point);
        loaded.segment.cursor = loaded.segment.cursor.seekTo(point);
    }

    void moveFloor(Offset point) {
        inMemory = inMemory.withFloor(point);
        loaded.segment.cursor = loaded.segment.cursor.withFloor(point);
    }

    private void start(Write write) {
        if (write.era == world.era) {
            inMemory = write.change.apply(inMemory);
        }
        world.scheduler.after(world.storageMillis(), () -> {
            boolean lands = write.era == world.era && !loaded.isFenced() && !world.fails();
            if (lands) {
                loaded.segment.cursor = write.change.apply(loaded.segment.cursor);
            }
            boolean success = lands && !world.fails();
            world.trace(() -> loaded + " write " + (lands ? "lands" : "is lost") + (success ? "" : ", and fails"));
            loaded.broker.after(world.dice.between(0, 2), () -> finish(success));
        });
    }

    private void finish(boolean success) {
        writes.remove().answer.accept(success);
        if (writes.isEmpty()) {
            List<Runnable> tasks = List.copyOf(waitingForIdle);
            waitingForIdle.clear();
            tasks.forEach(Runnable::run);
        } else {
            start(writes.element());
        }
    }
}
