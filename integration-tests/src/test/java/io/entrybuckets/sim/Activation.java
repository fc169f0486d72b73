package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.broker.internal.lanes.stored.WriteOrder;
import io.entrybuckets.controller.internal.Election;
import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The dispatcher and the coordinator of one segment, from its first consumer to its last, on one event loop. */
final class Activation {
    final LoadedSegment loaded;
    final int era;

    private final World world;
    private final Pipe loop;
    private final Alarm alarm;
    private final Election<Connection> election;
    private final WriteOrder writes;
    private final List<Runnable> afterStop = new ArrayList<>();

    /** Tasks wait here until the activation before this one has stored its last state. */
    private List<Runnable> early = new ArrayList<>();

    private DispatchHost dispatch;
    private boolean shut;
    private boolean stopped;

    Activation(World world, LoadedSegment loaded, Activation previous) {
        this.world = world;
        this.loaded = loaded;
        era = world.era;
        loop = new Pipe(loaded.broker, () -> world.dice.oneOf(0, 0, 0, 2));
        alarm = new Alarm(loaded.broker, () -> run(this::onTick));
        election = new CoordinatorHost(world, this).election;
        writes = new WriteOrder(
                () -> !loaded.sealed && world.sabotage != Sabotage.NO_OWNERSHIP_PROOF,
                loaded.cursor::proveOwnership,
                (what, error) -> world.trace(() -> loaded + " cannot store the " + what));
        watchLayout();
        if (previous == null) {
            open();
        } else {
            previous.whenStopped(this::open);
        }
    }

    long nowMillis() {
        return loaded.broker.nowMillis();
    }

    void execute(Runnable task) {
        if (early == null) {
            loop.send(() -> run(task));
        } else {
            early.add(task);
        }
    }

    void executeAfter(long delayMillis, Runnable task) {
        loaded.broker.after(delayMillis, () -> execute(task));
    }

    void writeWatermarks(Watermarks watermarks, Consumer<Boolean> answer) {
        whenDone(
                writes.writeWatermarks(() -> loaded.cursor.markDelete(era, watermarks)),
                success -> execute(() -> answer.accept(success)));
    }

    void writeProperty(UnaryOperator<Cursor> change, Consumer<Boolean> answer) {
        whenDone(
                writes.writeProperty("property", () -> loaded.cursor.putProperty(era, change)),
                success -> execute(() -> answer.accept(success)));
    }

    /** Goes on in a step of its own, since a future would swallow a violation. */
    private <T> void whenDone(CompletableFuture<T> future, Consumer<T> action) {
        future.thenAccept(result -> loaded.broker.after(0, () -> action.accept(result)));
    }

    /** Passes on an event of a stock consumer. */
    void onStock(Consumer<KeySharedHost> event) {
        execute(() -> {
            event.accept(startedDispatch().stock);
            dispatch.onTick();
        });
    }

    private DispatchHost startedDispatch() {
        dispatch = dispatch == null ? new DispatchHost(world, this) : dispatch;
        return dispatch;
    }

    void onReportArrived(Connection from) {
        execute(() -> {
            Report report = from.takeReport();
            world.trace(() -> loaded + " <- " + from + " " + report);
            if (report instanceof GroupReport group) {
                election.onReport(from, from.memberId(), group, nowMillis());
            } else if (report instanceof SegmentReport segment) {
                startedDispatch().onReport(from, segment);
            }
        });
    }

    void onClosed(Connection connection) {
        execute(() -> {
            world.trace(() -> loaded + " sees " + connection + " close");
            if (connection.isControl()) {
                election.onClosed(connection, connection.memberId(), nowMillis());
            } else if (dispatch != null) {
                dispatch.onClosed(connection);
            }
        });
    }

    void skipFirstOf(int hash) {
        execute(() -> {
            if (dispatch != null && era == world.era && !loaded.isFenced()) {
                dispatch.skipFirstOf(hash);
            }
        });
    }

    void rebalance() {
        execute(() -> election.coordinator().ifPresent(running -> running.onRebalance(nowMillis())));
    }

    void evict(long memberId) {
        execute(() -> election.coordinator().ifPresent(running -> running.onEvict(memberId, nowMillis())));
    }

    /** A connection has more room. */
    void wake() {
        execute(() -> {
            if (dispatch != null) {
                dispatch.onTick();
            }
        });
    }

    void onLogChanged() {
        execute(() -> {
            if (dispatch != null) {
                dispatch.onLogChanged();
            }
        });
    }

    void watchLayout() {
        executeAfter(world.storageMillis(), () -> election.onLayout(world.topic.layout(), nowMillis()));
    }

    void stop() {
        execute(() -> {
            world.trace(() -> loaded + " stops");
            shut = true;
            if (dispatch != null) {
                dispatch.close();
            }
            whenDone(writes.idle(), idle -> {
                stopped = true;
                afterStop.forEach(Runnable::run);
            });
        });
    }

    void whenStopped(Runnable task) {
        if (stopped) {
            task.run();
        } else {
            afterStop.add(task);
        }
    }

    private void open() {
        List<Runnable> waiting = early;
        early = null;
        waiting.forEach(this::execute);
    }

    private void onTick() {
        election.onTick(nowMillis());
        if (dispatch != null) {
            dispatch.onTick();
        }
    }

    private void run(Runnable task) {
        if (!shut) {
            task.run();
            if (dispatch != null && !shut) {
                dispatch.stock.consumers.trim();
            }
            alarm.wakeAt(election.nextDeadlineMillis());
            alarm.wakeAt(dispatch == null ? Time.NEVER : dispatch.nextDeadlineMillis());
        }
    }
}
