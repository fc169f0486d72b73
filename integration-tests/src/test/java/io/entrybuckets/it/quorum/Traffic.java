package io.entrybuckets.it.quorum;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumReader;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Payload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Numbered messages through a quorum producer, and an application that checks what a reader makes of them. */
final class Traffic {
    static final Duration LIMIT = Duration.ofSeconds(60);
    private static final int KEYS = 200;

    final Checker checker = new Checker(KEYS);

    /** All that was received but messages. */
    final List<QuorumEvent<byte[]>> events = new ArrayList<>();

    final List<Payload> received = new ArrayList<>();

    private final Checker.Tally application = checker.consumer("reader");
    private final SplittableRandom random = new SplittableRandom(1);

    /** Returns once all are confirmed. A writer takes the keys of one parity, since writers keep no order among them. */
    List<QuorumProducer.Receipt> send(QuorumProducer<byte[]> producer, int parity, int count, int bytes) {
        List<CompletableFuture<QuorumProducer.Receipt>> sent = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int key = 2 * random.nextInt(KEYS / 2) + parity;
            byte[] value = new Payload(key, checker.publish(key), 0).encode(bytes);
            sent.add(
                    producer.newMessage().key(Payload.keyName(key)).value(value).send());
        }
        return sent.stream().map(CompletableFuture::join).toList();
    }

    List<QuorumProducer.Receipt> send(QuorumProducer<byte[]> producer, int count) {
        return send(producer, 0, count, Payload.MIN_BYTES);
    }

    void receiveAll(QuorumReader<byte[]> reader) throws Exception {
        receiveUntil(reader, () -> checker.firstDeliveries() == checker.published());
    }

    /** Receives and acknowledges. */
    void receiveUntil(QuorumReader<byte[]> reader, BooleanSupplier done) throws Exception {
        receiveUntil(reader, done, reader::acknowledge);
    }

    void receiveUntil(QuorumReader<byte[]> reader, BooleanSupplier done, Runnable afterEach) throws Exception {
        for (long startNanos = System.nanoTime(); !done.getAsBoolean(); afterEach.run()) {
            if (System.nanoTime() - startNanos > LIMIT.toNanos()) {
                throw new AssertionError(
                        checker.verdict() + "; " + events.stream().limit(20).toList());
            }
            receiveOne(reader);
        }
    }

    private void receiveOne(QuorumReader<byte[]> reader) throws Exception {
        QuorumEvent<byte[]> event = reader.receive(Duration.ofMillis(50));
        if (event instanceof QuorumMessage<byte[]> message) {
            Payload payload = Payload.decode(message.value());
            assertThat(message.key()).contains(Payload.keyName(payload.key()));
            application.handle(payload);
            received.add(payload);
        } else if (event != null) {
            events.add(event);
        }
    }

    List<QuorumEvent<byte[]>> eventsOf(Class<?> kind) {
        return events.stream().filter(kind::isInstance).toList();
    }
}
