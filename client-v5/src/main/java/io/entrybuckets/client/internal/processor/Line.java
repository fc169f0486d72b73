package io.entrybuckets.client.internal.processor;

import java.util.ArrayDeque;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tasks of one key, in order.  */
final class Line<M> {
    final int key;
    final ArrayDeque<Task<M>> running = new ArrayDeque<>(1);
    final ArrayDeque<Task<M>> waiting = new ArrayDeque<>(1);

    /** The job that has its running tasks. */
    @Nullable
    Job<M> job;

    /** The largest job that it may be in. A job that fails halves it, which closes in on the message at fault. */
    int maxMessages = Integer.MAX_VALUE;

    Line(int key) {
        this.key = key;
    }

    Stream<Task<M>> tasks() {
        return Stream.concat(running.stream(), waiting.stream());
    }
}
