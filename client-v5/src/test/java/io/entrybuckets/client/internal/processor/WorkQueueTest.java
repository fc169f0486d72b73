package io.entrybuckets.client.internal.processor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class WorkQueueTest {
    private static final int MESSAGES = 300;

    @Test
    @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void messagesOfOneEntryCountItOnce() {
        WorkQueue<Integer> queue = new WorkQueue<>(1, message -> {}, System::nanoTime);
        for (int message = 0; message < 100; message++) {
            queue.add(List.of(new WorkQueue.Task<>(message, message, "entry", 40 << 20, 0)));
        }

        assertThat(queue.awaitRoom()).isEqualTo(256 - 100);
    }

    @Test
    void keysRunInOrderWithinTheConcurrencyAndOnlyAFinishedPrefixIsAcknowledged() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            int concurrency = 1 + random.nextInt(8);
            int[] keys = random.ints(MESSAGES, 0, 1 + random.nextInt(12)).toArray();
            BitSet finished = new BitSet();
            AtomicInteger acknowledged = new AtomicInteger(-1);
            WorkQueue<Integer> queue = new WorkQueue<>(concurrency, acknowledged::set, System::nanoTime);
            List<WorkQueue.Task<Integer>> running = new ArrayList<>();

            for (int added = 0; added < MESSAGES || !running.isEmpty(); ) {
                if (added < MESSAGES && (running.isEmpty() || random.nextBoolean())) {
                    running.addAll(queue.add(List.of(new WorkQueue.Task<>(added, keys[added], added / 7, 1, 0))));
                    added++;
                } else {
                    WorkQueue.Task<Integer> task = running.remove(random.nextInt(running.size()));
                    boolean firstOfKey = IntStream.range(0, task.message)
                            .allMatch(earlier -> keys[earlier] != task.order || finished.get(earlier));
                    assertThat(firstOfKey).as("seed %d", seed).isTrue();
                    finished.set(task.message);
                    Optional.ofNullable(queue.finish(task)).ifPresent(running::add);
                }
                assertThat(running.size()).as("seed %d", seed).isLessThanOrEqualTo(concurrency);
                assertThat(acknowledged.get()).as("seed %d", seed).isLessThan(finished.nextClearBit(0));
            }
            assertThat(acknowledged).as("seed %d", seed).hasValue(MESSAGES - 1);
        }
    }
}
