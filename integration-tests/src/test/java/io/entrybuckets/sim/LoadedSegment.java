package io.entrybuckets.sim;

import io.entrybuckets.broker.internal.members.Occupancy;
import io.entrybuckets.proto.internal.Offset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A segment as one broker has loaded it. A broker that was replaced goes on believing in its copy. */
final class LoadedSegment {
    final Segment segment;
    final Node broker;
    final LoadedCursor cursor;
    final Occupancy occupancy;

    /** The log as far as this broker knows it. */
    Offset end;

    boolean sealed;

    private final World world;
    private final List<Attached> consumers = new ArrayList<>();
    private Activation activation;
    private Activation previous;
    private boolean closed;

    LoadedSegment(World world, Segment segment, Node broker) {
        this.world = world;
        this.segment = segment;
        this.broker = broker;
        cursor = new LoadedCursor(world, this);
        occupancy = new Occupancy(world.scenario.leases(), broker.nowMillis());
        end = segment.end();
        sealed = segment.sealed;
    }

    boolean isFenced() {
        return !equals(segment.owner);
    }

    boolean isAvailable() {
        return !closed && broker.isRunning();
    }

    void onLogChanged() {
        end = segment.end();
        sealed = segment.sealed;
        if (activation != null) {
            activation.onLogChanged();
        }
    }

    void onLayoutChanged() {
        if (activation != null) {
            activation.watchLayout();
        }
    }

    /** Returns what serves the new consumer, or null if it must look the segment up again. */
    Activation add(Attached consumer) {
        if (closed) {
            return null;
        }
        if (activation == null) {
            activation = new Activation(world, this, previous);
        }
        consumers.add(consumer);
        return activation;
    }

    void remove(Attached consumer) {
        if (consumers.remove(consumer)) {
            consumer.leave(activation);
            if (consumers.isEmpty()) {
                stop();
            }
        }
    }

    /** Unloads the segment in good order: the last state is stored before {@code then} runs. */
    void close(Runnable then) {
        closed = true;
        broker.after(0, () -> {
            world.trace(() -> this + " UNLOADS");
            disconnectAll();
            if (previous == null) {
                then.run();
            } else {
                previous.whenStopped(then);
            }
        });
    }

    /** Pulsar waits for the last writes and then resets the cursor. Here they are void, which comes to the same. */
    void seek(Offset point) {
        disconnectAll();
        cursor.seek(point);
    }

    /** Stops first, so that members keep their lanes. */
    private void disconnectAll() {
        stop();
        consumers.forEach(Attached::closeFromBroker);
        consumers.clear();
    }

    private void stop() {
        if (activation != null) {
            activation.stop();
            previous = activation;
            activation = null;
        }
    }

    void withActivation(Consumer<Activation> action) {
        if (activation != null && isAvailable()) {
            action.accept(activation);
        }
    }

    @Override
    public String toString() {
        return segment + "@" + broker;
    }
}
