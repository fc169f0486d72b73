package io.entrybuckets.client.internal.processor;

import io.entrybuckets.client.internal.member.Handed;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The messages of one call to a handler. Each key's are in order, and no other job has any of that key. */
public final class Job<M> {
    final List<Task<M>> tasks = new ArrayList<>(1);
    long startedAtMillis;
    int maxMessages;

    /** Whether it has been running for too long. */
    boolean hung;

    /** What the processor keeps with it while it runs. */
    @Nullable
    Call call;

    // Its neighbours while it is running.
    @Nullable
    Job<M> older;

    @Nullable
    Job<M> newer;

    Job(int maxMessages, long nowMillis) {
        this.maxMessages = maxMessages;
        startedAtMillis = nowMillis;
    }

    public int size() {
        return tasks.size();
    }

    /** Only until the job has ended. */
    public Handed<M> get(int index) {
        return tasks.get(index).handed();
    }

    boolean mayStart(long nowMillis) {
        return tasks.stream().allMatch(task -> task.handed().mayStart(nowMillis));
    }

    boolean hasRoom() {
        return tasks.size() < maxMessages;
    }
}
