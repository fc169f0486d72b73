package io.entrybuckets.broker.internal.pulsar.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.proto.internal.Time;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.Test;

class EventLoopTest implements EventLoop.Owner {
    private final Queue<Runnable> thread = new ArrayDeque<>();
    private final List<String> happened = new ArrayList<>();
    private final EventLoop loop;
    private int shortages;

    EventLoopTest() {
        ScheduledExecutorService timers = mock();
        when(timers.schedule(any(Runnable.class), anyLong(), any())).then(call -> {
            thread.add(call.getArgument(0));
            return null;
        });
        loop = new EventLoop(thread::add, timers, this);
        loop.open();
    }

    @Test
    void nothingBuildsOnATaskThatRanOutOfMemory() {
        loop.execute(EventLoopTest::runOutOfMemory);
        loop.execute(() -> happened.add("sent"), () -> happened.add("released"));
        drain();

        assertThat(happened).containsExactly("fault", "released", "closed");
    }

    @Test
    void aCloseThatWasAlreadyWaitingRunsOnceAndAfterTheOwnerHasHeard() {
        loop.execute(EventLoopTest::runOutOfMemory);
        loop.close(() -> happened.add("closed first"), () -> {});
        drain();

        assertThat(happened).containsExactly("fault", "closed first");
    }

    @Test
    void anOwnerThatIsShortOfMemoryItselfIsToldAgain() {
        shortages = 2;
        loop.fail(new OutOfMemoryError());
        drain();

        assertThat(happened).containsExactly("fault", "closed");
    }

    private static void runOutOfMemory() {
        throw new OutOfMemoryError("Direct buffer memory");
    }

    /** Like the broker's thread, this outlives what a task throws. */
    private void drain() {
        while (!thread.isEmpty()) {
            try {
                thread.remove().run();
            } catch (OutOfMemoryError escaped) {
                happened.add("escaped");
            }
        }
    }

    @Override
    public void onFault(Throwable fault) {
        if (shortages-- > 0) {
            runOutOfMemory();
        }
        happened.add("fault");
        loop.close(() -> happened.add("closed"), () -> {});
    }

    @Override
    public long nextDeadlineMillis() {
        return Time.NEVER;
    }

    @Override
    public void onTick() {}
}
