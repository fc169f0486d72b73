package io.entrybuckets.testkit;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Checks order, loss and repeats of one subscription.
 *
 * <p>A key may go back to any earlier message, because that is what a redelivery does. From there it must advance one
 * message at a time: a forward jump is a reordering, even over messages that were delivered before the rewind.
 *
 * <p>Thread-safe. Each key has its own lock, and memory grows with keys and consumers, not with messages.
 */
public final class Checker {
    private static final int MAX_EXAMPLES = 5;
    private static final Duration DEFAULT_LIMIT = Duration.ofSeconds(60);
    private static final long POLL_NANOS = 1_000_000;

    private final KeyHistory[] histories;
    private final boolean repeatsMaySkip;
    private final LongAdder published = new LongAdder();
    private final LongAdder firstDeliveries = new LongAdder();
    private final Faults repeats = new Faults();
    private final Faults reorderings = new Faults();
    private final LongAdder rewinds = new LongAdder();
    private final LongAdder overlaps = new LongAdder();

    public Checker(int keys) {
        this(keys, false);
    }

    /** By Key_Shared's own contract, a key that has gone back may skip the messages that it has had before. */
    public static Checker ofKeyShared(int keys) {
        return new Checker(keys, true);
    }

    private Checker(int keys, boolean repeatsMaySkip) {
        this.repeatsMaySkip = repeatsMaySkip;
        histories = new KeyHistory[keys];
        Arrays.setAll(histories, key -> new KeyHistory());
    }

    public int keys() {
        return histories.length;
    }

    /** Numbers the next message of a key, and expects it from now on. */
    public int publish(int key) {
        KeyHistory history = histories[key];
        synchronized (history) {
            published.increment();
            return history.published++;
        }
    }

    /** A checker for another subscription: it expects what was published so far, and has seen none of it. */
    public Checker expectingTheSame() {
        Checker copy = new Checker(keys(), repeatsMaySkip);
        for (int key = 0; key < keys(); key++) {
            synchronized (histories[key]) {
                copy.histories[key].published = histories[key].published;
                copy.published.add(histories[key].published);
            }
        }
        return copy;
    }

    /** The handler for one more consumer. The name is only for messages, and need not be unique. */
    public Tally consumer(String name) {
        return new Tally(name);
    }

    /** The consumer that has the key now, going by its deliveries. */
    public Optional<Tally> holder(int key) {
        synchronized (histories[key]) {
            return Optional.ofNullable(histories[key].holder);
        }
    }

    public long published() {
        return published.sum();
    }

    public long firstDeliveries() {
        return firstDeliveries.sum();
    }

    /** Waits up to a minute until every published message has been delivered. */
    public Verdict awaitComplete() throws InterruptedException {
        return awaitComplete(DEFAULT_LIMIT);
    }

    /** Waits until every published message has been delivered. Stop the publisher first. */
    public Verdict awaitComplete(Duration limit) throws InterruptedException {
        awaitFirstDeliveries(published(), limit);
        return verdict();
    }

    /** Waits until everything published before this call has been delivered. The publisher may go on meanwhile. */
    public void awaitCaughtUp(Duration limit) throws Exception {
        Checker before = expectingTheSame();
        try {
            Await.until(
                    "the consumers catch up",
                    limit,
                    () -> IntStream.range(0, keys())
                            .allMatch(key -> firstMissing(key) >= before.histories[key].published));
        } catch (TimeoutException late) {
            throw new AssertionError(late.getMessage() + ": " + verdict(), late);
        }
    }

    /** Returns within about a millisecond of the delivery that makes the count, so it can end a timing. */
    public void awaitFirstDeliveries(long count, Duration limit) throws InterruptedException {
        long startNanos = System.nanoTime();
        // Polled, so that a delivery need not touch anything that all consumers share.
        while (firstDeliveries() < count) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (System.nanoTime() - startNanos > limit.toNanos()) {
                throw new AssertionError("Only %,d of %,d messages came in %,d ms: %s"
                        .formatted(firstDeliveries(), count, limit.toMillis(), verdict()));
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    public Verdict verdict() {
        List<String> examples = new ArrayList<>(reorderings.examples());
        examples.addAll(missingExamples());
        examples.addAll(repeats.examples());
        long delivered = firstDeliveries();
        return new Verdict(
                published(),
                delivered,
                repeats.count(),
                rewinds.sum(),
                overlaps.sum(),
                IntStream.range(0, keys()).mapToLong(this::clashes).sum(),
                reorderings.count(),
                List.copyOf(examples));
    }

    private int clashes(int key) {
        synchronized (histories[key]) {
            return histories[key].clashes;
        }
    }

    private int firstMissing(int key) {
        synchronized (histories[key]) {
            return histories[key].firstMissing();
        }
    }

    private List<String> missingExamples() {
        List<String> examples = new ArrayList<>();
        for (int key = 0; key < keys() && examples.size() < MAX_EXAMPLES; key++) {
            KeyHistory history = histories[key];
            synchronized (history) {
                if (history.firstMissing() < history.published) {
                    examples.add(Payload.keyName(key) + " lacks #" + history.firstMissing());
                }
            }
        }
        return examples;
    }

    /** What one consumer handled. */
    public final class Tally implements Handler {
        private final String name;
        private final LongAdder handled = new LongAdder();
        private final LongAdder repeated = new LongAdder();

        private Tally(String name) {
            this.name = name;
        }

        @Override
        public void handle(Payload message) {
            int key = message.key();
            int sequence = message.sequence();
            if (key < 0 || key >= histories.length) {
                throw neverPublished(message);
            }
            KeyHistory history = histories[key];
            synchronized (history) {
                if (sequence < 0 || sequence >= history.published) {
                    throw neverPublished(message);
                }
                int expected = history.expected;
                switch (history.advance(this, sequence)) {
                    case NEXT -> {}
                    case REWIND -> rewinds.increment();
                    case OVERLAP -> overlaps.increment();
                    case FORWARD_JUMP -> {
                        if (!repeatsMaySkip || sequence > history.firstMissing()) {
                            reorderings.add(describe(message) + " in place of #" + expected);
                        }
                    }
                }
                handled.increment();
                // Last, so that whoever sees the count complete also sees every fault.
                if (history.markDelivered(sequence)) {
                    firstDeliveries.increment();
                } else {
                    repeated.increment();
                    repeats.add(describe(message) + " again");
                }
            }
        }

        public String name() {
            return name;
        }

        /** Deliveries, repeats included. */
        public long handled() {
            return handled.sum();
        }

        /** Deliveries of a message that this consumer or another had handled before. */
        public long repeats() {
            return repeated.sum();
        }

        /** Every key of which it handled a message. */
        public Set<Integer> keys() {
            return IntStream.range(0, histories.length)
                    .filter(this::hasHandled)
                    .boxed()
                    .collect(toSet());
        }

        @Override
        public String toString() {
            return name;
        }

        private boolean hasHandled(int key) {
            synchronized (histories[key]) {
                return histories[key].nextOf(this) > 0;
            }
        }

        private String describe(Payload message) {
            return name + " got " + Payload.keyName(message.key()) + " #" + message.sequence();
        }

        private AssertionError neverPublished(Payload message) {
            return new AssertionError(describe(message) + ", which was never published");
        }
    }

    /** A count, and the first few cases. */
    private static final class Faults {
        private final List<String> examples = new ArrayList<>();
        private long count;

        synchronized void add(String example) {
            if (count++ < MAX_EXAMPLES) {
                examples.add(example);
            }
        }

        synchronized long count() {
            return count;
        }

        synchronized List<String> examples() {
            return List.copyOf(examples);
        }
    }
}
