package io.entrybuckets.quorum.internal.pulsar;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.WriterSlot;
import io.entrybuckets.quorum.internal.slots.Limits;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.jspecify.annotations.Nullable;

/** Numbers messages, and gives each to a {@link ClusterWriter} for each cluster. One lock guards it and them. */
public final class PulsarWriter<T> implements QuorumProducer<T> {
    private static final int RANDOM_BITS = 20;
    private static final AtomicLong LAST_EPOCH = new AtomicLong();

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition answered = lock.newCondition();
    private final Map<String, ClusterWriter> writers = new TreeMap<>();
    private final List<CompletableFuture<Void>> retiring = new ArrayList<>();
    /** The messages that are neither confirmed nor failed. The clusters' buffers bound them. */
    private final Set<Outgoing> undecided = new HashSet<>();

    private final long[] nextOffsets = new long[Limits.SLOTS];
    private final WriterSlot[] slots = new WriterSlot[Limits.SLOTS];
    private final Schema<T> schema;
    private final SendLimits limits;
    private int acknowledgements;
    private boolean closed;
    private @Nullable Throwable bug;

    private PulsarWriter(Schema<T> schema, String name, SendLimits limits) {
        this.schema = schema;
        this.limits = limits;
        long epoch = newEpoch();
        Arrays.setAll(slots, index -> new WriterSlot(name, epoch, index));
    }

    public static <T> PulsarWriter<T> start(
            Schema<T> schema, String name, Quorum<ClusterTopic> clusters, int acknowledgements, SendLimits limits) {
        TopicLookup.checkSupported();
        PulsarWriter<T> writer = new PulsarWriter<>(schema, name, limits);
        writer.configure(clusters, acknowledgements);
        return writer;
    }

    public static int checkAcknowledgements(Quorum<?> clusters, int count) {
        if (count < clusters.threshold() || count > clusters.sources().size()) {
            throw new IllegalArgumentException(("A message needs from T = %d to N = %d acknowledgements, not %d. "
                            + "Take T + F if it must survive F liars among them.")
                    .formatted(clusters.threshold(), clusters.sources().size(), count));
        }
        return count;
    }

    /**
     * Readers count each epoch apart, so it need only be new, which the random bits see to even if the clock is set
     * back. The clock puts a writer's runs in order.
     */
    private static long newEpoch() {
        long candidate = System.currentTimeMillis() << RANDOM_BITS | new SecureRandom().nextInt(1 << RANDOM_BITS);
        return LAST_EPOCH.updateAndGet(last -> Math.max(last + 1, candidate));
    }

    @Override
    public MessageBuilder<T> newMessage() {
        return new Draft<>(schema, this::send);
    }

    @Override
    public Map<String, Long> missed() {
        lock.lock();
        try {
            Map<String, Long> missed = new TreeMap<>();
            writers.forEach((name, writer) -> missed.put(name, writer.missed()));
            return Collections.unmodifiableMap(missed);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void reconfigure(Quorum<ClusterTopic> clusters, int count) throws PulsarClientException {
        checkAcknowledgements(ClusterTopics.distinct(clusters), count);
        lock.lock();
        try {
            checkOpen();
            configure(clusters, count);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        List<CompletableFuture<Void>> finishing;
        lock.lock();
        try {
            closed = true;
            answered.signalAll();
            while (!undecided.isEmpty()) {
                answered.awaitUninterruptibly();
            }
            writers.values().forEach(writer -> retiring.add(writer.retire()));
            finishing = List.copyOf(retiring);
        } finally {
            lock.unlock();
        }
        finishing.forEach(CompletableFuture::join);
    }

    private void configure(Quorum<ClusterTopic> clusters, int count) {
        lock.lock();
        try {
            retiring.removeIf(CompletableFuture::isDone);
            Map.copyOf(writers).forEach((name, writer) -> {
                if (!writer.cluster().equals(clusters.sources().get(name))) {
                    writers.remove(name);
                    retiring.add(writer.retire());
                }
            });
            clusters.sources()
                    .forEach((name, cluster) -> writers.computeIfAbsent(
                            name, any -> ClusterWriter.start(name, cluster, limits, lock, this)));
            acknowledgements = count;
            answered.signalAll();
        } finally {
            lock.unlock();
        }
    }

    private CompletableFuture<Receipt> send(Content content) {
        try {
            return offer(content);
        } catch (RuntimeException | Error failure) {
            breakDown(failure);
            throw failure;
        }
    }

    private CompletableFuture<Receipt> offer(Content content) {
        int slot = Slots.of(content.key());
        long bytes = Outgoing.bytesOf(content);
        lock.lock();
        try {
            // The offset is taken only now, so that a message which is refused leaves no hole.
            int takers = awaitRoom(bytes);
            SlotStamp stamp = new SlotStamp(slots[slot], nextOffsets[slot]++);
            Outgoing message = new Outgoing(stamp, content, System.nanoTime(), takers, acknowledgements);
            undecided.add(message);
            writers.values().forEach(writer -> writer.offer(message));
            return message.future;
        } catch (PulsarClientException refused) {
            return CompletableFuture.failedFuture(refused);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            return CompletableFuture.failedFuture(new PulsarClientException("Interrupted", interrupt));
        } finally {
            lock.unlock();
        }
    }

    /** Returns the number of clusters that have room, once they are enough to confirm a message. */
    private int awaitRoom(long bytes) throws PulsarClientException, InterruptedException {
        for (long leftNanos = limits.timeout().toNanos(); ; leftNanos = answered.awaitNanos(leftNanos)) {
            checkOpen();
            int takers = (int) writers.values().stream()
                    .filter(writer -> writer.hasRoom(bytes))
                    .count();
            if (takers >= acknowledgements) {
                return takers;
            }
            if (leftNanos <= 0) {
                throw new PulsarClientException.MemoryBufferIsFullException(
                        "The message was not sent: it needs %d acknowledgements, and only %d of %s have room for it"
                                .formatted(acknowledgements, takers, writers.keySet()));
            }
        }
    }

    /** Takes a cluster's answer, under the lock. What it returns is run without the lock. */
    Optional<Runnable> count(Outgoing message, String cluster, @Nullable Throwable failure) {
        Optional<Runnable> verdict = message.answer(cluster, failure);
        if (verdict.isPresent()) {
            undecided.remove(message);
        }
        answered.signalAll();
        return verdict;
    }

    /** After a change that was left half made. It fails every send, so that none waits for ever. Not under the lock. */
    void breakDown(Throwable failure) {
        List<Outgoing> abandoned;
        lock.lock();
        try {
            bug = bug == null ? failure : bug;
            answered.signalAll();
            abandoned = List.copyOf(undecided);
            undecided.clear();
        } finally {
            lock.unlock();
        }
        abandoned.forEach(message -> message.future.completeExceptionally(brokeDown(failure)));
    }

    private static PulsarClientException brokeDown(Throwable cause) {
        return new PulsarClientException("The producer broke down: close it, and start another", cause);
    }

    private void checkOpen() throws PulsarClientException {
        if (bug != null) {
            throw brokeDown(bug);
        }
        if (closed) {
            throw new PulsarClientException.AlreadyClosedException("The producer is closed");
        }
    }
}
