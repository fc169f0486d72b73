package io.entrybuckets.client.internal.processor;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jobs that are with handlers, the oldest first. They are linked to each other, since each message passes through. */
final class Running<M> {
    private @Nullable Job<M> oldest;
    private @Nullable Job<M> newest;
    private int size;

    int size() {
        return size;
    }

    void add(Job<M> job) {
        job.older = newest;
        job.newer = null;
        if (newest == null) {
            oldest = job;
        } else {
            newest.newer = job;
        }
        newest = job;
        size++;
    }

    /** The job must be one of them. */
    void remove(Job<M> job) {
        if (job.older == null) {
            oldest = job.newer;
        } else {
            job.older.newer = job.newer;
        }
        if (job.newer == null) {
            newest = job.older;
        } else {
            job.newer.older = job.older;
        }
        job.older = null;
        job.newer = null;
        size--;
    }

    Stream<Job<M>> stream() {
        return Stream.iterate(oldest, Objects::nonNull, job -> job.newer);
    }
}
