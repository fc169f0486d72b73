package io.entrybuckets.it.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.entrybuckets.client.Consistency;
import io.entrybuckets.client.ReadException;
import io.entrybuckets.client.ReadToken;
import io.entrybuckets.client.TopicReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.PulsarClientException;

/** Writers and readers at all three levels on one topic, and what each of them saw. */
final class History {
    private static final int KEYS = 6;
    private static final int SESSIONS = 3;

    private interface Step {
        void run(Random random) throws Exception;
    }

    /** A read of a session's key, which counts up, when the session that reads had written {@code own} to its own. */
    private record Seen(int session, int key, long value, long own) {}

    final AtomicInteger writes = new AtomicInteger();
    final AtomicInteger eventualReads = new AtomicInteger();
    final AtomicInteger atLeastReads = new AtomicInteger();
    final AtomicInteger linearizableReads = new AtomicInteger();

    private final Store store;
    private final List<TopicReader<String>> readers = new ArrayList<>();
    private final List<Register> registers =
            Stream.generate(Register::new).limit(KEYS).toList();
    private final List<Seen> seen = Collections.synchronizedList(new ArrayList<>());
    private final Set<Map.Entry<Integer, String>> seenEventually = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> running = new ArrayList<>();
    private volatile boolean stopping;

    History(Store store) throws Exception {
        this.store = store;
        for (int i = 0; i < 3; i++) {
            readers.add(store.readerOf(store.topic).create());
        }
        for (int i = 0; i < 3; i++) {
            repeat(this::write);
        }
        for (int i = 0; i < 6; i++) {
            repeat(this::readLinearizably);
        }
        for (int i = 0; i < 3; i++) {
            repeat(this::readEventually);
        }
        for (int i = 0; i < SESSIONS; i++) {
            repeat(new Session(i));
        }
    }

    /** Returns once there have been this many more reads at each level, and some writes. */
    void awaitReads(int more) {
        Map<AtomicInteger, Integer> goals = Stream.of(eventualReads, atLeastReads, linearizableReads)
                .collect(Collectors.toMap(count -> count, count -> count.get() + more));
        goals.put(writes, writes.get() + 10 * KEYS);
        await().atMost(Store.PATIENCE.multipliedBy(2)).until(() -> {
            for (Future<?> thread : running) {
                if (thread.isDone()) {
                    thread.get();
                }
            }
            return goals.entrySet().stream().allMatch(goal -> goal.getKey().get() >= goal.getValue());
        });
    }

    void stop() throws Exception {
        stopping = true;
        threads.shutdown();
        for (Future<?> thread : running) {
            thread.get();
        }
    }

    void check() {
        registers.forEach(register -> assertThat(register.violation()).isEmpty());
        assertThat(seenEventually).allMatch(read -> registers.get(read.getKey()).hasWritten(read.getValue()));
        long[][] latest = new long[SESSIONS][SESSIONS];
        for (Seen read : seen) {
            assertThat(read.value)
                    .as("monotonic reads: %s", read)
                    .isGreaterThanOrEqualTo(latest[read.session][read.key]);
            latest[read.session][read.key] = read.value;
            if (read.key == read.session) {
                assertThat(read.value).as("read your writes: %s", read).isGreaterThanOrEqualTo(read.own);
            }
        }
    }

    private void repeat(Step step) {
        Random random = new Random(running.size());
        running.add(threads.submit(() -> {
            while (!stopping) {
                try {
                    step.run(random);
                } catch (ReadException refusal) {
                    if (!refusal.isRetryable()) {
                        throw refusal;
                    }
                }
            }
            return null;
        }));
    }

    private Optional<MessageId> put(String key, String value) throws Exception {
        try {
            return Optional.of(store.put(key, value));
        } catch (PulsarClientException mayOrMayNotBeStored) {
            return Optional.empty();
        }
    }

    private void write(Random random) throws Exception {
        int key = random.nextInt(KEYS);
        String value = UUID.randomUUID().toString();
        long start = System.nanoTime();
        boolean acknowledged = put("k" + key, value).isPresent();
        registers.get(key).wrote(value, start, acknowledged ? System.nanoTime() : Long.MAX_VALUE);
        writes.addAndGet(acknowledged ? 1 : 0);
    }

    private TopicReader<String> any(Random random) {
        return readers.get(random.nextInt(readers.size()));
    }

    private void readLinearizably(Random random) throws Exception {
        int key = random.nextInt(KEYS);
        long start = System.nanoTime();
        String value = Store.textOf(any(random).get("k" + key, Consistency.linearizable()));
        registers.get(key).read(value, start, System.nanoTime());
        linearizableReads.incrementAndGet();
    }

    private void readEventually(Random random) throws Exception {
        int key = random.nextInt(KEYS);
        seenEventually.add(Map.entry(key, Store.textOf(any(random).get("k" + key))));
        eventualReads.incrementAndGet();
    }

    /** Counts up its own key and reads everyone's, through any reader, with one token for all of it. */
    private final class Session implements Step {
        private final int number;
        private ReadToken token = store.reader.tail(Consistency.eventual()).token();
        private long sent;
        private long acknowledged;

        Session(int number) throws Exception {
            this.number = number;
        }

        @Override
        public void run(Random random) throws Exception {
            boolean writing = random.nextInt(10) == 0;
            if (writing) {
                put("s" + number, Long.toString(++sent)).ifPresent(id -> {
                    acknowledged = sent;
                    token = token.and(ReadToken.of(store.topic, id));
                });
            }
            int key = writing ? number : random.nextInt(SESSIONS);
            var result = any(random).get("s" + key, Consistency.atLeast(token));
            token = result.token();
            seen.add(new Seen(number, key, Long.parseLong("0" + Store.textOf(result)), acknowledged));
            atLeastReads.incrementAndGet();
        }
    }
}
