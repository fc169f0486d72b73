package io.entrybuckets.quorum.internal.pulsar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.RETURNS_SELF;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.entrybuckets.quorum.ClusterTopic;
import io.entrybuckets.quorum.Quorum;
import io.entrybuckets.quorum.QuorumProducer;
import io.entrybuckets.quorum.QuorumProducer.Receipt;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pulsar.client.api.v5.MessageId;
import org.apache.pulsar.client.api.v5.Producer;
import org.apache.pulsar.client.api.v5.ProducerBuilder;
import org.apache.pulsar.client.api.v5.PulsarClient;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.async.AsyncMessageBuilder;
import org.apache.pulsar.client.api.v5.async.AsyncProducer;
import org.apache.pulsar.client.api.v5.schema.Schema;
import org.junit.jupiter.api.Test;

/** The producer against clusters whose every answer the test gives. */
class PulsarWriterTest {
    private static final Duration LIMIT = Duration.ofSeconds(30);
    private static final int BUFFER_BYTES = 64 << 10;

    /** Two of these fill a buffer. */
    private static final byte[] HALF = new byte[BUFFER_BYTES / 2 - 2_000];

    private final Fake a = new Fake();
    private final Fake b = new Fake();
    private final Fake c = new Fake();
    private final Quorum<ClusterTopic> clusters = new Quorum<>(Map.of("a", a.topic, "b", b.topic, "c", c.topic), 2);
    private final QuorumProducer.Builder<byte[]> builder =
            QuorumProducer.builder(Schema.bytes(), clusters, "writer").bufferBytes(BUFFER_BYTES);

    private static CompletableFuture<Receipt> send(QuorumProducer<byte[]> producer) {
        return producer.newMessage().key("key").value(HALF).send();
    }

    @Test
    void completesAfterTheConfiguredNumberOfAcknowledgements() throws Exception {
        try (QuorumProducer<byte[]> producer = builder.acknowledgements(3).create()) {
            CompletableFuture<Receipt> sent = send(producer);
            a.confirm();
            b.confirm();
            assertThat(sent).isNotDone();
            c.confirm();
            assertThat(sent).succeedsWithin(LIMIT);
        }
    }

    @Test
    void silentClusterBlocksNothingAndMissesWhatItsBufferCannotHold() throws Exception {
        try (QuorumProducer<byte[]> producer = builder.create()) {
            for (long offset = 0; offset < 10; offset++) {
                CompletableFuture<Receipt> sent = send(producer);
                a.confirm();
                b.confirm();
                assertThat(sent.get().offset()).isEqualTo(offset);
            }
            assertThat(producer.missed()).isEqualTo(Map.of("a", 0L, "b", 0L, "c", 8L));
            c.confirm();
            c.confirm();
        }
    }

    @Test
    void failsOnceTooFewCanConfirmAndGoesOnWithNewProducers() throws Exception {
        try (QuorumProducer<byte[]> producer = builder.create()) {
            CompletableFuture<Receipt> failed = send(producer);
            a.next().completeExceptionally(new IOException("disk full"));
            b.confirm();
            assertThat(failed).isNotDone();
            c.next().completeExceptionally(new IOException("disk full"));
            assertThat(failed).failsWithin(LIMIT).withThrowableThat().withMessageContaining("disk full");

            await().until(() -> a.producers.get() == 2);
            CompletableFuture<Receipt> next = send(producer);
            for (Fake cluster : List.of(a, b, c)) {
                cluster.confirm();
            }
            assertThat(next.get().offset()).isOne();
            assertThat(b.producers).hasValue(1);
        }
    }

    @Test
    void everyWaitEndsWhenNoClusterAnswers() {
        try (QuorumProducer<byte[]> producer =
                builder.sendTimeout(Duration.ofMillis(100)).create()) {
            List<CompletableFuture<Receipt>> sent = List.of(send(producer), send(producer), send(producer));
            assertThat(sent)
                    .allSatisfy(future -> assertThat(future)
                            .failsWithin(LIMIT)
                            .withThrowableThat()
                            .withCauseInstanceOf(PulsarClientException.class));
        }
    }

    @Test
    void runningOutOfMemoryWhileAnAnswerIsCountedFailsTheSendsAndLetsItClose() throws Exception {
        try (QuorumProducer<byte[]> producer = builder.acknowledgements(3).create()) {
            CompletableFuture<Receipt> sent = send(producer);
            a.confirm();
            b.confirm();
            c.next().completeExceptionally(new IOException() {
                @Override
                public String getMessage() {
                    throw new OutOfMemoryError();
                }
            });

            assertThat(sent).failsWithin(LIMIT).withThrowableThat().withMessageContaining("broke down");
            assertThat(send(producer)).isCompletedExceptionally();
        }
    }

    @Test
    void restartedWriterCountsInANewAndHigherEpoch() throws Exception {
        List<Long> epochs = new ArrayList<>();
        for (int run = 0; run < 3; run++) {
            try (QuorumProducer<byte[]> producer = builder.create()) {
                CompletableFuture<Receipt> sent = send(producer);
                for (Fake cluster : List.of(a, b, c)) {
                    cluster.confirm();
                }
                epochs.add(sent.get().slot().epoch());
            }
        }
        assertThat(epochs).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void mistakesAreRefusedWithTheFix() {
        assertThatThrownBy(() -> builder.acknowledgements(1)).hasMessageContaining("T = 2 to N = 3");
        assertThatThrownBy(() -> QuorumProducer.builder(Schema.bytes(), clusters, "two words"))
                .hasMessageContaining("letters");
        assertThatThrownBy(() -> new ClusterTopic(a.topic.client(), "persistent://a/b/c"))
                .hasMessageContaining("scalable");
        assertThatThrownBy(() -> QuorumProducer.builder(
                        Schema.bytes(), new Quorum<>(Map.of("a", a.topic, "b", a.topic), 2), "w"))
                .hasMessageContaining("same client and topic");
        QuorumProducer<byte[]> producer = builder.create();
        producer.close();
        assertThatThrownBy(() -> producer.newMessage().property("quorum.key", "x"))
                .hasMessageContaining("reserved");
        assertThatThrownBy(() -> producer.newMessage().send()).hasMessageContaining("no value");
        assertThat(send(producer)).failsWithin(LIMIT).withThrowableThat().withMessageContaining("closed");
    }

    private static final class Fake {
        final ClusterTopic topic;
        final AtomicInteger producers = new AtomicInteger();
        private final BlockingQueue<CompletableFuture<MessageId>> sends = new LinkedBlockingQueue<>();

        @SuppressWarnings("unchecked")
        Fake() {
            AsyncMessageBuilder<byte[]> message = mock(AsyncMessageBuilder.class, call -> {
                if (!call.getMethod().getName().equals("send")) {
                    return call.getMock();
                }
                CompletableFuture<MessageId> answer = new CompletableFuture<>();
                sends.add(answer);
                return answer;
            });
            AsyncProducer<byte[]> async = mock();
            when(async.newMessage()).thenReturn(message);
            when(async.close()).thenReturn(CompletableFuture.completedFuture(null));
            Producer<byte[]> producer = mock();
            when(producer.async()).thenReturn(async);
            ProducerBuilder<byte[]> producerBuilder = mock(ProducerBuilder.class, RETURNS_SELF);
            when(producerBuilder.createAsync()).thenAnswer(call -> {
                producers.incrementAndGet();
                return CompletableFuture.completedFuture(producer);
            });
            PulsarClient client = mock();
            when(client.<byte[]>newProducer(any())).thenReturn(producerBuilder);
            topic = new ClusterTopic(client, "orders");
        }

        /** Returns once the producer listens, so that it has taken the answer when {@code complete} returns. */
        CompletableFuture<MessageId> next() throws InterruptedException {
            CompletableFuture<MessageId> answer = sends.poll(LIMIT.toSeconds(), TimeUnit.SECONDS);
            await().pollInterval(Duration.ofMillis(1)).until(() -> answer.getNumberOfDependents() > 0);
            return answer;
        }

        void confirm() throws InterruptedException {
            next().complete(null);
        }
    }
}
