package io.entrybuckets.benchmarks.frame;

import java.util.ArrayDeque;
import java.util.Deque;

/** A try-with-resources for a number of resources that is not known when the code is written. */
public final class Closer implements AutoCloseable {
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    public <T extends AutoCloseable> T add(T resource) {
        resources.addFirst(resource);
        return resource;
    }

    /** Closes all of them, the last one first, even if some fail. */
    @Override
    public void close() throws Exception {
        AutoCloseable first = resources.pollLast();
        if (first != null) {
            try (first) {
                close();
            }
        }
    }
}
