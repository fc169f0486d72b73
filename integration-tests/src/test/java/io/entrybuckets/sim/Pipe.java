package io.entrybuckets.sim;

import io.entrybuckets.proto.internal.Time;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.IntSupplier;

/** Carries tasks to a process, each after a delay and all in order: one direction of a socket, or an event loop. */
final class Pipe {
    private final Node to;
    private final IntSupplier delayMillis;
    private final Queue<Runnable> underWay = new ArrayDeque<>();
    private long lastArrivalMillis = Time.LONG_AGO;

    Pipe(Node to, IntSupplier delayMillis) {
        this.to = to;
        this.delayMillis = delayMillis;
    }

    /** What is sent from now on arrives no sooner than this. */
    void stallFor(long millis) {
        lastArrivalMillis = Math.max(lastArrivalMillis, to.nowMillis() + millis);
    }

    void send(Runnable task) {
        underWay.add(task);
        lastArrivalMillis = Math.max(lastArrivalMillis, to.nowMillis() + delayMillis.getAsInt());
        to.after(lastArrivalMillis - to.nowMillis(), () -> underWay.remove().run());
    }
}
