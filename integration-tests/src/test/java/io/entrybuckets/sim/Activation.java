package io.entrybuckets.sim;

import io.entrybuckets.proto.internal.Time;
import io.entrybuckets.proto.internal.wire.GroupReport;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.SegmentReport;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The dispatcher and the coordinator of one segment, from its first consumer to its last, on one event loop. */
final class Activation {
    final LoadedSegment loaded;
    final int era;

    private final World world;
    private final Pipe loop;
    private final Alarm alarm;
    private final CoordinatorHost coordinator;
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
        coordinator = new CoordinatorHost(world, this);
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

    void write(UnaryOperator<Cursor> change, Consumer<Boolean> answer) {
        loaded.store.write(era, change, success -> execute(() -> answer.accept(success)));
    }

    void onReportArrived(Connection from) {
        execute(() -> {
            Report report = from.takeReport();
            world.trace(() -> loaded + " <- " + from + " " + report);
            if (report instanceof GroupReport group) {
                coordinator.onReport(from, group);
            } else if (report instanceof SegmentReport segment) {
                if (dispatch == null) {
                    dispatch = new DispatchHost(world, this);
                }
                dispatch.onReport(from, segment);
            }
        });
    }

    void onClosed(Connection connection) {
        execute(() -> {
            world.trace(() -> loaded + " sees " + connection + " close");
            if (connection.isControl()) {
                coordinator.onClosed(connection);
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
        execute(() -> coordinator.withCoordinator(running -> running.onRebalance(nowMillis())));
    }

    void evict(long memberId) {
        execute(() -> coordinator.withCoordinator(running -> running.onEvict(memberId, nowMillis())));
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
        executeAfter(world.storageMillis(), () -> coordinator.onLayout(world.topic.layout()));
    }

    void stop() {
        execute(() -> {
            world.trace(() -> loaded + " stops");
            shut = true;
            if (dispatch != null) {
                dispatch.close();
            }
            loaded.store.whenIdle(() -> {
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
        coordinator.onTick();
        if (dispatch != null) {
            dispatch.onTick();
        }
    }

    private void run(Runnable task) {
        if (!shut) {
            task.run();
            alarm.wakeAt(coordinator.nextDeadlineMillis());
            alarm.wakeAt(dispatch == null ? Time.NEVER : dispatch.nextDeadlineMillis());
        }
    }
}
